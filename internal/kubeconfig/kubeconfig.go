// Package kubeconfig adds and removes clusters in the user's kubeconfig. It marks its entries,
// and never changes one without the mark.
package kubeconfig

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/capdock/capdock/internal/lock"
)

const markKey = "capdock.io/owner"

// Entries are those of one management cluster's clusters.
type Entries struct {
	// Owner names the management cluster.
	Owner string
}

type mark struct {
	Owner string `json:"management"`
}

// Name is that of a cluster's context, and of its cluster and user entries.
func Name(cluster types.NamespacedName) string {
	if cluster.Namespace == "default" {
		return "capdock-" + cluster.Name
	}
	return "capdock-" + cluster.Name + "@" + cluster.Namespace
}

// Renamed returns the config's current context alone, with all its entries under one name.
func Renamed(config *clientcmdapi.Config, name string) (*clientcmdapi.Config, error) {
	config = config.DeepCopy()
	if err := clientcmdapi.MinifyConfig(config); err != nil {
		return nil, err
	}
	current := config.Contexts[config.CurrentContext]
	return &clientcmdapi.Config{
		CurrentContext: name,
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		Clusters:       map[string]*clientcmdapi.Cluster{name: config.Clusters[current.Cluster]},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: config.AuthInfos[current.AuthInfo]},
	}, nil
}

func (e Entries) owns(extensions map[string]runtime.Object) bool {
	var found mark
	raw, marked := extensions[markKey].(*runtime.Unknown)
	return marked && json.Unmarshal(raw.Raw, &found) == nil && found.Owner == e.Owner
}

// CheckFree fails if the kubeconfig cannot be read, or has an entry of that name that is not ours.
func (e Entries) CheckFree(name string) error {
	return edit(func(config *clientcmdapi.Config) (bool, error) { return false, e.checkFree(config, name) })
}

func (e Entries) checkFree(config *clientcmdapi.Config, name string) error {
	context, cluster, user := config.Contexts[name], config.Clusters[name], config.AuthInfos[name]
	if (context != nil && !e.owns(context.Extensions)) || (cluster != nil && !e.owns(cluster.Extensions)) || (user != nil && !e.owns(user.Extensions)) {
		return fmt.Errorf("your kubeconfig has an entry named %s that is not this cluster's; rename it, or give the cluster another name", name)
	}
	return nil
}

// Add puts in a config that Renamed made, and makes it the current context.
func (e Entries) Add(added *clientcmdapi.Config) error {
	name := added.CurrentContext
	raw, err := json.Marshal(mark(e))
	if err != nil {
		return err
	}
	marks := map[string]runtime.Object{markKey: &runtime.Unknown{Raw: raw, ContentType: runtime.ContentTypeJSON}}
	return edit(func(config *clientcmdapi.Config) (bool, error) {
		if err := e.checkFree(config, name); err != nil {
			return false, err
		}
		cluster, user := added.Clusters[name].DeepCopy(), added.AuthInfos[name].DeepCopy()
		cluster.Extensions, user.Extensions = marks, marks
		// With several files, each entry stays in the one that has it.
		if old := config.Clusters[name]; old != nil {
			cluster.LocationOfOrigin = old.LocationOfOrigin
		}
		if old := config.AuthInfos[name]; old != nil {
			user.LocationOfOrigin = old.LocationOfOrigin
		}
		// An existing context may have the user's choice of namespace.
		if config.Contexts[name] == nil {
			config.Contexts[name] = &clientcmdapi.Context{Cluster: name, AuthInfo: name, Extensions: marks}
		}
		config.Clusters[name], config.AuthInfos[name], config.CurrentContext = cluster, user, name
		return true, nil
	})
}

// Remove takes out the entries of one cluster, even if the user has renamed its context.
func (e Entries) Remove(name string) error {
	return e.remove(func(candidate string) bool { return candidate == name })
}

// RemoveAll takes out the entries of every cluster.
func (e Entries) RemoveAll() error {
	return e.remove(func(string) bool { return true })
}

func (e Entries) remove(chosen func(name string) bool) error {
	return edit(func(config *clientcmdapi.Config) (bool, error) {
		count := func() int { return len(config.Contexts) + len(config.Clusters) + len(config.AuthInfos) }
		before, hadCurrent := count(), config.Contexts[config.CurrentContext] != nil
		maps.DeleteFunc(config.Contexts, func(_ string, c *clientcmdapi.Context) bool { return chosen(c.Cluster) && e.owns(c.Extensions) })
		maps.DeleteFunc(config.Clusters, func(name string, c *clientcmdapi.Cluster) bool { return chosen(name) && e.owns(c.Extensions) })
		maps.DeleteFunc(config.AuthInfos, func(name string, u *clientcmdapi.AuthInfo) bool { return chosen(name) && e.owns(u.Extensions) })
		if hadCurrent && config.Contexts[config.CurrentContext] == nil {
			config.CurrentContext = ""
		}
		return count() != before, nil
	})
}

// Names returns those of the clusters that have entries.
func (e Entries) Names() (names []string, err error) {
	err = edit(func(config *clientcmdapi.Config) (bool, error) {
		names = slices.DeleteFunc(slices.Sorted(maps.Keys(config.Clusters)), func(name string) bool { return !e.owns(config.Clusters[name].Extensions) })
		return false, nil
	})
	return names, err
}

// edit takes turns, since of two commands that both read and then write, the second would drop the first one's entry.
func edit(change func(*clientcmdapi.Config) (changed bool, err error)) error {
	return lock.Do(context.Background(), "kubeconfig", func() {}, func() error { return readAndWrite(change) })
}

// readAndWrite finds and writes the files as kubectl does, KUBECONFIG included.
func readAndWrite(change func(*clientcmdapi.Config) (changed bool, err error)) error {
	files := clientcmd.NewDefaultPathOptions()
	config, err := files.GetStartingConfig()
	if err != nil {
		return fmt.Errorf("reading your kubeconfig: %w", err)
	}
	if changed, err := change(config); !changed {
		return err
	}
	if err := clientcmd.ModifyConfig(files, *config, false); err != nil {
		return fmt.Errorf("writing your kubeconfig: %w", err)
	}
	return nil
}

// CheckWritable fails if Add could not lock or write the kubeconfig. It creates a missing directory, as Add does.
func CheckWritable() error {
	return lock.Do(context.Background(), "kubeconfig", func() {}, checkFilesWritable)
}

func checkFilesWritable() error {
	options := clientcmd.NewDefaultPathOptions()
	// client-go creates a lock file beside each file that KUBECONFIG names, and writes new entries to the default one.
	for _, file := range options.GetLoadingPrecedence() {
		if err := checkFileWritable(file, file == options.GetDefaultFilename()); err != nil {
			return fmt.Errorf("cannot write kubeconfig %s: %w; fix its permissions, or set KUBECONFIG to a file in a writable directory", file, err)
		}
	}
	return nil
}

func checkFileWritable(file string, isWritten bool) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return err
	}
	if err := unix.Access(filepath.Dir(file), unix.W_OK); err != nil {
		return fmt.Errorf("its directory: %w", err)
	}
	if _, err := os.Stat(file + ".lock"); err == nil {
		return fmt.Errorf("%s.lock exists; remove it if no other program is writing the file", file)
	}
	if err := unix.Access(file, unix.W_OK); isWritten && err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
