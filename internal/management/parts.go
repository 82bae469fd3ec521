package management

import (
	"path"
	"runtime"

	"github.com/capdock/capdock/pkg/container"
)

// The containers' names, by which they also find each other.
const (
	etcdName      = "capdock-etcd"
	apiServerName = "capdock-apiserver"
	collectorName = "capdock-collector"
	managerName   = "capdock-manager"
)

const (
	etcdImage              = "registry.k8s.io/etcd:3.6.5-0"
	apiServerImage         = "registry.k8s.io/kube-apiserver:v1.34.3"
	controllerManagerImage = "registry.k8s.io/kube-controller-manager:v1.34.3"

	volumeName      = "capdock-plane"
	volumeDirectory = "/var/lib/capdock"
	secretDirectory = volumeDirectory + "/pki"
)

// What the manager's process needs to know of its container.
const (
	// ManagerCommand is the capdock subcommand that it runs.
	ManagerCommand = "plane-manager"
	// KeyDirectory holds its kubeconfig, and its webhooks' tls.crt and tls.key.
	KeyDirectory   = "/etc/capdock"
	KubeconfigFile = KeyDirectory + "/kubeconfig"
	// ReadyDirectory has a file while it is ready.
	ReadyDirectory = "/capdock/ready"
	WebhookHost    = managerName
)

// Images are those that the plane runs.
var Images = []string{etcdImage, apiServerImage, controllerManagerImage}

func etcdPart() part {
	return part{spec: container.Spec{
		Name: etcdName, Image: etcdImage, Volumes: map[string]string{volumeDirectory: volumeName},
		Command: []string{
			"etcd", "--data-dir=" + volumeDirectory + "/etcd", "--log-level=warn",
			"--listen-client-urls=https://0.0.0.0:2379", "--advertise-client-urls=https://" + etcdName + ":2379",
			"--cert-file=" + secretDirectory + "/etcd.crt", "--key-file=" + secretDirectory + "/etcd.key",
			"--client-cert-auth", "--trusted-ca-file=" + secretDirectory + "/etcd-ca.crt",
			// A lone member has no peers. Its peer port stays inside the container, and it need not wait long to elect itself.
			"--listen-peer-urls=http://127.0.0.1:2380", "--heartbeat-interval=20", "--election-timeout=100",
			"--watch-progress-notify-interval=5s",
		},
	}}
}

func apiServerPart(s secrets) part {
	key := func(name string) string { return path.Join(KeyDirectory, name) }
	return part{
		spec: container.Spec{
			Name: apiServerName, Image: apiServerImage, HostPorts: map[uint16]uint16{6443: s.port()},
			// Open watches would otherwise hold up each stop for the whole grace period.
			StopSignal: "SIGKILL",
			Command: []string{
				"kube-apiserver", "--etcd-servers=https://" + etcdName + ":2379", "--etcd-cafile=" + key("etcd-ca.crt"),
				"--etcd-certfile=" + key("etcd-client.crt"), "--etcd-keyfile=" + key("etcd-client.key"),
				"--tls-cert-file=" + key("apiserver.crt"), "--tls-private-key-file=" + key("apiserver.key"),
				"--client-ca-file=" + key("ca.crt"), "--anonymous-auth=false", "--authorization-mode=RBAC", "--profiling=false",
				"--service-account-issuer=https://" + apiServerName, "--service-account-key-file=" + key("service-account.key"),
				"--service-account-signing-key-file=" + key("service-account.key"), "--service-cluster-ip-range=10.96.0.0/24",
				// There are no pods to find it, and no tenants to be fair to.
				"--endpoint-reconciler-type=none", "--enable-priority-and-fairness=false",
			},
		},
		files: func() ([]container.File, error) {
			var files []container.File
			for _, name := range []string{"ca.crt", "apiserver.crt", "apiserver.key", "etcd-ca.crt", "etcd-client.crt", "etcd-client.key", "service-account.key"} {
				files = append(files, secretFile(key(name), s[name]))
			}
			return files, nil
		},
	}
}

func collectorPart(s secrets) part {
	return part{
		spec: container.Spec{Name: collectorName, Image: controllerManagerImage, Command: []string{
			"kube-controller-manager", "--kubeconfig=" + KubeconfigFile, "--controllers=garbage-collector-controller,namespace-controller",
			"--leader-elect=false", "--secure-port=0", "--kube-api-qps=100", "--kube-api-burst=200",
		}},
		files: s.internalKubeconfig,
	}
}

// SharesKernel reports whether the engine runs on this machine itself, rather than in a VM.
func SharesKernel(host container.Host) bool { return runtime.GOOS == "linux" && !host.InDesktopVM }
