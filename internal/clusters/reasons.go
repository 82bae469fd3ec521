package clusters

// The reasons of a State, besides those that it repeats from a condition.
const (
	// MachineFailed is that of a cluster whose message is one of its machines'.
	MachineFailed = "MachineFailed"
	// Stopped is that of a cluster whose nodes "capdock stop" has stopped, and of its machines.
	Stopped = "Stopped"
	// PartlyStopped is that of a cluster after an interrupted "capdock stop" or "capdock start".
	PartlyStopped = "PartlyStopped"

	// WaitingForCNI, WaitingForServiceProxy and NoSchedulableNode may require an action of the user's.
	WaitingForCNI          = "WaitingForCNI"
	WaitingForServiceProxy = "WaitingForServiceProxy"
	NoSchedulableNode      = "NoSchedulableNode"

	ClusterUnreachable   = "ClusterUnreachable"
	NodeNotReady         = "NodeNotReady"
	RestartingPods       = "RestartingPods"
	WaitingForDNS        = "WaitingForDNS"
	WaitingForLeader     = "WaitingForLeader"
	WaitingForMachines   = "WaitingForMachines"
	WaitingForPodNetwork = "WaitingForPodNetwork"
	WaitingForServices   = "WaitingForServices"
	WaitingForStorage    = "WaitingForStorage"
)
