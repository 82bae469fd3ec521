package node

import (
	"context"
	_ "embed"
	"fmt"
)

//go:embed leave-etcd.sh
var leaveEtcdScript string

// LeaveEtcd removes the node's etcd member from its cluster, if it has joined one.
func (n Node) LeaveEtcd(ctx context.Context) error {
	if _, err := n.Exec(ctx, "bash", "-c", leaveEtcdScript); err != nil {
		return fmt.Errorf("removing the node's etcd member: %w", err)
	}
	return nil
}
