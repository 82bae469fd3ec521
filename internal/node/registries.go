package node

import (
	"bytes"
	"context"
	"crypto/sha256"
	_ "embed"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/capdock/capdock/internal/registries"
	"github.com/capdock/capdock/pkg/container"
)

func registriesDigest(settings registries.Settings) string {
	if settings.IsZero() {
		return ""
	}
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, settings.Mirrors, settings.Logins, settings.Authorities, settings.Proxy.Variables())))
}

// HasRegistries reports whether the node's containerd runs with exactly these settings.
func (s Status) HasRegistries(settings registries.Settings) bool {
	return s.registries == registriesDigest(settings)
}

const removeRegistryFiles = `grep --recursive --no-messages --files-with-matches --null --line-regexp --fixed-strings -- "$0" "$1" | xargs --null rm --force -- && shift && rm --force -- "$@"`

//go:embed restart-containerd.sh
var restartContainerd string

// ConfigureRegistries restarts containerd with the settings. Pods keep running.
func (n Node) ConfigureRegistries(ctx context.Context, before Status, settings registries.Settings) error {
	present, err := n.Engine.ReadFiles(ctx, n.ID, registries.ConfigFile)
	if err != nil {
		return err
	}
	was := present[path.Base(registries.ConfigFile)]
	config, err := settings.EditConfig(was, before.logins)
	if err != nil {
		return err
	}
	files, logins := settings.Files(), slices.Sorted(maps.Keys(settings.Logins))
	if !bytes.Equal(config, was) {
		files = append(files, container.File{Path: registries.ConfigFile, Mode: 0o600, Content: config})
	}

	// Were this cut short and the spec changed back, the old record would be taken for true.
	if err := n.Engine.WriteFiles(ctx, n.ID, statusFile(registriesFile, "changing"), statusFile(loginsFile, slices.Concat(before.logins, logins)...)); err != nil {
		return err
	}
	if _, err := n.Exec(ctx, append([]string{"sh", "-c", removeRegistryFiles, registries.Mark, registries.HostsDirectory}, registries.FixedFiles...)...); err != nil {
		return err
	}
	if err := n.Engine.WriteFiles(ctx, n.ID, files...); err != nil {
		return err
	}
	if _, err := n.Exec(ctx, "bash", "-c", restartContainerd); err != nil {
		return fmt.Errorf(`containerd did not come back; see "journalctl -u containerd" in the node: %w`, err)
	}
	return n.Engine.WriteFiles(ctx, n.ID, statusFile(loginsFile, logins...), statusFile(registriesFile, registriesDigest(settings)))
}
