package bootstrap

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

// This file takes idle waiting out of kubeadm. It changes how often things are tried, never what is
// checked, and leaves alone whatever the data itself sets.

const patchDirectory = "/etc/capdock/kubeadm-patches"

// A static pod is first probed after 10 s, and Cluster API adds no member until it has been.
const startupProbePatch = `{"spec":{"containers":[{"name":%q,"startupProbe":{"initialDelaySeconds":0,"periodSeconds":1,"failureThreshold":%d}}]}}`

// The first controller manager asks for its lease before it is allowed to, and then makes an account
// for each of its controllers at 20 requests a second.
const controllerManagerPatch = `[
{"op":"add","path":"/spec/containers/0/command/-","value":"--leader-elect-retry-period=500ms"},
{"op":"add","path":"/spec/containers/0/command/-","value":"--kube-api-burst=300"}]`

var pacesControllerManager = regexp.MustCompile(`kube-api-(qps|burst)|leader-elect`)

// CoreDNS gets no traffic until it is probed. It still has 30 s to fail before it is taken out.
const coreDNSPatch = `{"spec":{"template":{"spec":{"containers":[{"name":"coredns","readinessProbe":{"periodSeconds":1,"failureThreshold":30}}]}}}}`

// hastenControlPlane gives kubeadm our patches, unless it has the user's. config is an Init or JoinConfiguration.
func (p *Program) hastenControlPlane(config, cluster document, instance Instance) {
	isInit := config["kind"] == "InitConfiguration"
	if !isInit && !joinsControlPlane(config) {
		return
	}
	// Patches came with v1beta3, in which a joining member is not told what timeout the user chose.
	if api := config["apiVersion"]; config["patches"] != nil || api == "kubeadm.k8s.io/v1beta2" || (api == "kubeadm.k8s.io/v1beta3" && !isInit) {
		return
	}
	config["patches"] = document{"directory": patchDirectory}

	// As long in all as kubeadm's own probe allows.
	patience := 4 * time.Minute
	for _, given := range []any{lookup(config, "timeouts", "controlPlaneComponentHealthCheck"), lookup(cluster, "apiServer", "timeoutForControlPlane")} {
		if timeout, err := time.ParseDuration(fmt.Sprint(given)); err == nil {
			patience = timeout
		}
	}
	lines := []string{shellWords("mkdir", "-p", patchDirectory)}
	add := func(name, patch string) {
		lines = append(lines, shellWords("echo", patch)+" >"+shellWords(patchDirectory+"/"+name))
	}
	for _, component := range []string{"etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler"} {
		add(component+".json", fmt.Sprintf(startupProbePatch, component, int(patience.Seconds())+10))
	}
	if isInit && !pacesControllerManager.MatchString(fmt.Sprint(lookup(cluster, "controllerManager", "extraArgs"))) {
		add("kube-controller-manager+json.json", controllerManagerPatch)
	}
	if isInit && instance.atLeast(1, 31) {
		add("corednsdeployment.json", coreDNSPatch)
	}
	p.Steps = append(p.Steps, Step{Name: "kubeadm patches", Command: strictScript(lines...)})
}

// kubeadm sleeps 5 s if the cluster has not yet signed for its token, which in a new cluster takes a
// moment. This waits no longer than that, trusts nothing that it reads, and cannot fail.
const awaitSignature = `timeout 5 sh -c 'until curl --silent --insecure "$0" | grep --quiet --fixed-strings -- "$1"; do sleep 0.1; done' %s || true
`

// A new member's kubelet talks to the API server beside it, and has backed far off by the time that
// answers. A restart makes it try at once, and leaves its pods running.
const hurryKubelet = `timeout 60 sh -c 'until curl --silent --insecure --fail "$0"; do sleep 0.1; done &&
  [ ! -e /var/lib/kubelet/pki/kubelet-client-current.pem ] && systemctl try-restart kubelet' %s </dev/null >/dev/null 2>&1 &
`

// prepareJoin notes the commands that belong just before "kubeadm join".
func (p *Program) prepareJoin(config document, instance Instance) {
	endpoint, _ := lookup(config, "discovery", "bootstrapToken", "apiServerEndpoint").(string)
	token, _ := lookup(config, "discovery", "bootstrapToken", "token").(string)
	// A token's id, unlike its second half, is public.
	if id, _, isToken := strings.Cut(token, "."); isToken && endpoint != "" {
		clusterInfo := "https://" + endpoint + "/api/v1/namespaces/kube-public/configmaps/cluster-info"
		p.beforeJoin += fmt.Sprintf(awaitSignature, shellWords(clusterInfo, "jws-kubeconfig-"+id))
	}
	if joinsControlPlane(config) {
		port := cmp.Or(lookup(config, "controlPlane", "localAPIEndpoint", "bindPort"), any(6443))
		p.beforeJoin += fmt.Sprintf(hurryKubelet, shellWords(fmt.Sprintf("https://%s:%v/version", instance.Address, port)))
	}
}

func joinsControlPlane(config document) bool {
	_, joins := config["controlPlane"]
	return joins
}

func (p *Program) hastenJoin() {
	join := slices.IndexFunc(p.Steps, func(step Step) bool { return strings.HasPrefix(step.Command, "kubeadm join ") })
	if join >= 0 && p.beforeJoin != "" {
		p.Steps = slices.Insert(p.Steps, join, Step{Name: "preparations to join", Command: p.beforeJoin})
	}
}
