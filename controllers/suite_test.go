package controllers_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
	"sigs.k8s.io/yaml"

	infrav1 "github.com/capdock/capdock/api/v1beta2"
	"github.com/capdock/capdock/controllers"
	"github.com/capdock/capdock/internal/manager"
	"github.com/capdock/capdock/pkg/container/fake"
)

// One API server serves every test. Each test has a namespace, a fake engine and a manager of its own.
var (
	environment *envtest.Environment
	api         client.WithWatch
	// asProvider has only the shipped ClusterRole, so that a missing permission fails a test.
	asProvider *rest.Config
)

func TestMain(m *testing.M) {
	SetDefaultEventuallyTimeout(30 * time.Second)
	SetDefaultEventuallyPollingInterval(25 * time.Millisecond)
	SetDefaultConsistentlyDuration(time.Second)
	SetDefaultConsistentlyPollingInterval(50 * time.Millisecond)
	logs := io.Discard
	if os.Getenv("CAPDOCK_TEST_LOGS") != "" {
		logs = os.Stderr
	}
	ctrl.SetLogger(zap.New(zap.WriteTo(logs)))

	ctx, cancel := context.WithCancel(context.Background())
	code := 1
	if err := startEnvironment(ctx); err != nil {
		fmt.Fprintln(os.Stderr, `cannot start the API server; run these tests with "make test":`, err)
	} else {
		code = m.Run()
	}
	cancel()
	_ = environment.Stop()
	os.Exit(code)
}

func startEnvironment(ctx context.Context) error {
	environment = &envtest.Environment{Scheme: manager.Scheme(), ErrorIfCRDPathMissing: true}
	// It would look for the default route, which the private engine's namespace lacks. Nothing connects there.
	environment.ControlPlane.GetAPIServer().Configure().Set("advertise-address", "192.0.2.1")
	clusterAPI, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "sigs.k8s.io/cluster-api").Output()
	if err != nil {
		return err
	}
	module := strings.TrimSpace(string(clusterAPI))
	coreCRD := filepath.Join(module, "core/config/crd/bases/cluster.x-k8s.io_%s.yaml")
	environment.CRDDirectoryPaths = []string{
		"../config/crd", fmt.Sprintf(coreCRD, "clusters"), fmt.Sprintf(coreCRD, "machines"), fmt.Sprintf(coreCRD, "machinepools"),
		filepath.Join(module, "core/config/crd/bases/runtime.cluster.x-k8s.io_extensionconfigs.yaml"),
		filepath.Join(module, "controlplane/kubeadm/config/crd/bases/controlplane.cluster.x-k8s.io_kubeadmcontrolplanes.yaml"),
		filepath.Join(module, "bootstrap/kubeadm/config/crd/bases/bootstrap.cluster.x-k8s.io_kubeadmconfigs.yaml"),
	}
	environment.WebhookInstallOptions.Paths = []string{"../config/webhook/manifests.yaml"}
	admin, err := environment.Start()
	if err != nil {
		return err
	}
	if api, err = client.NewWithWatch(admin, client.Options{Scheme: manager.Scheme()}); err != nil {
		return err
	}
	if err := useConversionWebhook(ctx); err != nil {
		return err
	}
	if asProvider, err = providerUser(ctx); err != nil {
		return err
	}

	// This manager serves the webhooks for all tests, and reconciles nothing.
	hooks := environment.WebhookInstallOptions
	server := webhook.NewServer(webhook.Options{Host: hooks.LocalServingHost, Port: hooks.LocalServingPort, CertDir: hooks.LocalServingCertDir})
	mgr, err := newManager(ctx, asProvider, server, controllers.Options{Engine: fake.New(), Namespace: "unused"})
	if err != nil {
		return err
	}
	go func() { _ = mgr.Start(ctx) }()
	return wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, 30*time.Second, true, func(context.Context) (bool, error) {
		return server.StartedChecker()(nil) == nil, nil
	})
}

// useConversionWebhook does what config/kustomization.yaml does in a release.
func useConversionWebhook(ctx context.Context) error {
	hooks := environment.WebhookInstallOptions
	patch, err := json.Marshal(map[string]any{"spec": map[string]any{"conversion": map[string]any{
		"strategy": "Webhook",
		"webhook": map[string]any{"conversionReviewVersions": []string{"v1"}, "clientConfig": map[string]any{
			"url": fmt.Sprintf("https://%s/convert", net.JoinHostPort(hooks.LocalServingHost, strconv.Itoa(hooks.LocalServingPort))), "caBundle": hooks.LocalServingCAData,
		}},
	}}})
	for _, crd := range environment.CRDs {
		if err == nil && crd.Spec.Group == infrav1.GroupVersion.Group {
			target := &metav1.PartialObjectMetadata{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition", Name: crd.Name}
			err = api.Patch(ctx, target, client.RawPatch(types.MergePatchType, patch))
		}
	}
	return err
}

func providerUser(ctx context.Context) (*rest.Config, error) {
	content, err := os.ReadFile("../config/rbac/role.yaml")
	if err != nil {
		return nil, err
	}
	role := &rbacv1.ClusterRole{}
	if err := yaml.Unmarshal(content, role); err != nil {
		return nil, err
	}
	user, err := environment.AddUser(envtest.User{Name: "provider"}, &rest.Config{QPS: -1})
	if err != nil {
		return nil, err
	}
	return user.Config(), errors.Join(api.Create(ctx, role), api.Create(ctx, &rbacv1.ClusterRoleBinding{
		Name:     "provider",
		RoleRef:  rbacv1.RoleRef{Kind: "ClusterRole", Name: role.Name},
		Subjects: []rbacv1.Subject{{Kind: "User", Name: "provider"}},
	}))
}

func newManager(ctx context.Context, user *rest.Config, server webhook.Server, options controllers.Options) (ctrl.Manager, error) {
	options.Concurrency, options.ManagementNetwork = 4, managementNetwork
	return manager.New(ctx, user, ctrl.Options{
		WebhookServer:  server,
		MapperProvider: func(*rest.Config, *http.Client) (meta.RESTMapper, error) { return api.RESTMapper(), nil },
		Metrics:        metrics.Options{BindAddress: "0"},
		Controller:     config.Controller{SkipNameValidation: new(true)},
	}, options)
}

// idleServer takes a manager's webhooks and serves nothing.
type idleServer struct{ webhook.Server }

func (idleServer) Start(ctx context.Context) error {
	<-ctx.Done()
	return nil
}
