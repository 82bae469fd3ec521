package node

import (
	"context"
	"net/netip"
)

// The original port is matched because an API server with another bind port gets its connections through DNAT.
const fenceRule = `INPUT --protocol tcp --source "$0" --match conntrack --ctorigdstport 6443 --jump REJECT --reject-with tcp-reset`

// Fence resets the connections from one address to the node's API server, and refuses new ones, until Unfence or a restart.
func (n Node) Fence(ctx context.Context, from netip.Addr) error {
	_, err := n.Exec(ctx, "sh", "-c", "iptables --wait --check "+fenceRule+" 2>/dev/null || iptables --wait --insert "+fenceRule, from.String())
	return err
}

// Unfence undoes Fence, if it was done.
func (n Node) Unfence(ctx context.Context, from netip.Addr) error {
	_, err := n.Exec(ctx, "sh", "-c", "! iptables --wait --check "+fenceRule+" 2>/dev/null || iptables --wait --delete "+fenceRule, from.String())
	return err
}
