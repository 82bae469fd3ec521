package cli

import (
	"cmp"
	"strings"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/capdock/capdock/api/v1beta2"
	"github.com/capdock/capdock/internal/clusters"
	"github.com/capdock/capdock/internal/progress"
)

// transientTimeout is how long a state of transientTexts must last before its own message is shown.
const transientTimeout = 30 * time.Second

// transientTexts replaces, by reason, the messages that quote errors which a healthy cluster passes through.
var transientTexts = map[string]string{
	clusterv1.ClusterTopologyReconciledFailedReason: "Waiting for the ClusterClass to be applied",
	clusterv1.DeletingReason:                        "Deleting",
	infrav1.RetryingReason:                          "Waiting for the provider",
	clusters.ClusterUnreachable:                     "Waiting for the cluster to respond",
	clusters.NodeNotReady:                           "Waiting for the Node to be Ready",
	clusters.WaitingForDNS:                          "Waiting for DNS",
	clusters.WaitingForPodNetwork:                   "Waiting for the pod network",
	clusters.WaitingForServices:                     "Waiting for Services",
	clusters.WaitingForStorage:                      "Waiting for storage",
}

// statePrinter shows the states of clusters and machines as progress rows.
type statePrinter struct {
	display *progress.Display
	reasons map[string]timedReason
}

// timedReason is a row's current reason, and when it began.
type timedReason struct {
	reason    string
	startTime time.Time
}

func (p statePrinter) print(row string, state clusters.State) {
	if current, found := p.reasons[row]; !found || current.reason != state.Reason {
		p.reasons[row] = timedReason{reason: state.Reason, startTime: time.Now()}
	}
	switch text := cmp.Or(state.Message, state.Reason); {
	case state.Reason == clusters.WaitingForCNI && state.ActionRequired:
		p.display.Set(row, progress.Done, "joined, and needs a CNI")
	case state.ActionRequired:
		p.display.Set(row, progress.Done, state.Reason)
	case state.Ready:
		p.display.Set(row, progress.Done, "ready")
	case state.Failed:
		p.display.Set(row, progress.Failed, state.Reason)
	case state.Reason == clusters.WaitingForMachines:
		// The rest of the message repeats a machine's row.
		count, _, _ := strings.Cut(text, ";")
		p.display.Set(row, progress.Working, count)
	case time.Since(p.reasons[row].startTime) < transientTimeout:
		p.display.Set(row, progress.Working, cmp.Or(transientTexts[state.Reason], text))
	default:
		p.display.Set(row, progress.Working, text)
	}
}
