// Package clusters is how the capdock command works with clusters: it writes Cluster API
// objects and reads their status. It makes nothing in Docker itself.
package clusters

import (
	"context"
	"fmt"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	addonsv1 "sigs.k8s.io/cluster-api/api/addons/v1beta2"
	"sigs.k8s.io/cluster-api/util/kubeconfig"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capdock/capdock/internal/manager"
)

// Client is a connection to a management cluster.
type Client struct {
	client.Client
	// remotes are the connections to other engines.
	remotes sync.Map
}

// pastStatusWrites is for an edit's conflicts. Controllers write a changing cluster's status several times a second.
var pastStatusWrites = wait.Backoff{Steps: 30, Duration: 20 * time.Millisecond, Factor: 1.15, Jitter: 1}

// Connect makes no request yet.
func Connect(config *rest.Config) (*Client, error) {
	scheme := manager.Scheme()
	if err := addonsv1.AddToScheme(scheme); err != nil {
		return nil, err
	}
	config.QPS, config.WarningHandler = -1, rest.NoWarnings{}
	c, err := client.New(config, client.Options{Scheme: scheme})
	// A misspelled field is an error rather than silently dropped.
	return &Client{Client: client.WithFieldValidation(c, metav1.FieldValidationStrict)}, err
}

// Kubeconfig returns one that works from the engine's host, which on Docker Desktop cannot
// reach the endpoint itself.
func (c *Client) Kubeconfig(ctx context.Context, cluster Cluster) (*clientcmdapi.Config, error) {
	content, err := kubeconfig.FromSecret(ctx, c, cluster.Key())
	if apierrors.IsNotFound(err) {
		return nil, fmt.Errorf(`cluster %s has no kubeconfig yet; see "capdock status"`, cluster.Name)
	} else if err != nil {
		return nil, err
	}
	config, err := clientcmd.Load(content)
	if err != nil || cluster.HostPort == 0 {
		return config, err
	}
	for _, server := range config.Clusters {
		// Every API server's certificate has this name, whatever the manifest's certSANs.
		server.Server, server.TLSServerName = fmt.Sprint("https://127.0.0.1:", cluster.HostPort), "kubernetes"
	}
	return config, nil
}
