package bootstrap

import "fmt"

// DefaultAPIServerPort is where the load balancer reaches every control plane node, whatever its bind port.
const DefaultAPIServerPort = 6443

// adaptAPIEndpoint fills in the address and port of a control plane node's API server.
func (p *Program) adaptAPIEndpoint(config document, instance Instance) {
	if joinsControlPlane(config) {
		config = section(config, "controlPlane")
	} else if config["kind"] != "InitConfiguration" {
		return
	}
	if lookup(config, "localAPIEndpoint", "advertiseAddress") == nil && len(instance.NodeAddresses) > 0 {
		section(config, "localAPIEndpoint")["advertiseAddress"] = instance.NodeAddresses[0]
	}
	port, _ := lookup(config, "localAPIEndpoint", "bindPort").(int)
	if port == 0 && instance.APIServerPort != 0 {
		port = int(instance.APIServerPort)
		section(config, "localAPIEndpoint")["bindPort"] = port
	}
	if port == 0 || port == DefaultAPIServerPort {
		return
	}
	// The load balancer and the container's host port are configured before the bootstrap data is known, and a
	// KubeadmControlPlane reads the certificate through localhost without regard to the Cluster's apiServerPort.
	const rule = "iptables --wait --table nat --insert %s --destination %s --protocol tcp --dport %d --jump DNAT --to-destination :%d"
	p.Steps = append(p.Steps, Step{Name: "API server port forwarding", EveryBoot: true, Command: strictScript(
		fmt.Sprintf(rule, "PREROUTING", instance.Address, DefaultAPIServerPort, port),
		fmt.Sprintf(rule, "OUTPUT", "127.0.0.1", DefaultAPIServerPort, port),
	)})
}
