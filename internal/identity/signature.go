package identity

import (
	"context"
	"path"
	"strings"

	"github.com/capdock/capdock/pkg/container"
)

// SignaturePath is the file in which a container names the management cluster that has its object.
// A label would not do, since "clusterctl move" changes the answer. It is empty while that is in doubt.
const SignaturePath = "/var/lib/capdock/status/management"

const embeddedPrefix = "embedded-"

// Management names a management cluster, by the end of the UID of its kube-system namespace.
func Management(uid string, embedded bool) string {
	name := uid[strings.LastIndex(uid, "-")+1:]
	if embedded {
		return embeddedPrefix + name
	}
	return name
}

// IsEmbedded reports whether a management cluster is, or was, the engine's embedded plane.
func IsEmbedded(management string) bool { return strings.HasPrefix(management, embeddedPrefix) }

// Signature is the file that names a management cluster.
func Signature(management string) container.File {
	return container.File{Path: SignaturePath, Mode: 0o600, Content: []byte(management)}
}

// SignedBy returns the management cluster that a container names. It need not be running.
func SignedBy(ctx context.Context, engine container.Containers, id string) (string, error) {
	files, err := engine.ReadFiles(ctx, id, path.Dir(SignaturePath))
	return string(files[path.Base(SignaturePath)]), err
}
