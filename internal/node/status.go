package node

import (
	"context"
	"fmt"
	"path"
	"strings"

	"github.com/capdock/capdock/internal/identity"
	"github.com/capdock/capdock/pkg/container"
)

const statusDirectory = stateDirectory + "/status"

// The files in statusDirectory. The agent writes bootedFile, outcomeFile and crashFile.
const (
	bootedFile       = "booted"
	outcomeFile      = "outcome"
	deliveredFile    = "delivered"
	providerIDFile   = "provider-id"
	ignoredFile      = "ignored"
	imagesFile       = "images"
	limitsFile       = "limits"
	filesFile        = "files"
	upgradedFile     = "upgraded-to"
	leftFile         = "left"
	updateFile       = "update"
	registriesFile   = "registries"
	loginsFile       = "logins"
	poweredOffFile   = "powered-off"
	isolationFile    = "isolation"
	crashFile        = "crash"
	storedImagesFile = "stored-images"
)

// Status is what a node has recorded on its disk.
type Status struct {
	// Booted is true if the node has ever finished booting.
	Booted bool
	// SignedBy is the management cluster that it names.
	SignedBy string
	// Images have been loaded into it.
	Images []string
	// HasStoredImages is true once the images of the cluster's ImageStore have been loaded into it.
	HasStoredImages bool
	// Crash is set while a component keeps crashing.
	Crash *Crash
	// limits are those that it has been given in full.
	limits container.Limits
	// registries is a digest of the settings that its containerd has, and logins are the hosts that we gave it one for.
	registries string
	logins     []string

	// PoweredOff is true from PowerOff to PowerOn.
	PoweredOff bool
	Isolation  string

	// Update names the last in-place update that it has completed.
	Update string
	// UpgradedTo is the id of the node image that it has taken Kubernetes from, if not its own.
	UpgradedTo string
	// files is a record of FileDigests, once an update has changed them.
	files []byte

	// Delivered is true once the node has its bootstrap program, which ProviderID and Ignored come from.
	Delivered  bool
	ProviderID string
	Ignored    []string

	// Left is true once it has been taken out of the load balancer for good.
	Left bool

	// Until bootstrap has ended, neither of these is set.
	Succeeded bool
	Failure   *Failure
}

// IsBootstrapping is true while the node's program runs, which must not be disturbed since it is never repeated.
func (s Status) IsBootstrapping() bool { return s.Delivered && !s.Succeeded && s.Failure == nil }

// Failure is how a bootstrap ended, if not well.
type Failure struct {
	// Result completes a sentence, as "failed with exit status 1" does.
	Result string
	// Step and Log, the path of its output in the node, are empty if they are unknown.
	Step string
	Log  string
	// Output is the end of the log. It may hold secrets.
	Output string
}

// Status reads the node's record. The container need not be running.
func (n Node) Status(ctx context.Context) (Status, error) {
	files, err := n.Engine.ReadFiles(ctx, n.ID, statusDirectory)
	if err != nil {
		return Status{}, fmt.Errorf("reading the node's status: %w", err)
	}
	status := Status{
		SignedBy:   string(files[path.Base(identity.SignaturePath)]),
		Images:     strings.Fields(string(files[imagesFile])),
		ProviderID: string(files[providerIDFile]),
		limits:     parseLimits(files[limitsFile]),
		Update:     string(files[updateFile]),
		UpgradedTo: string(files[upgradedFile]),
		files:      files[filesFile],
		registries: string(files[registriesFile]),
		logins:     strings.Fields(string(files[loginsFile])),
		PoweredOff: len(files[poweredOffFile]) > 0,
		Isolation:  string(files[isolationFile]),
		Ignored:    strings.FieldsFunc(string(files[ignoredFile]), func(r rune) bool { return r == '\n' }),
	}
	status.Crash = parseCrash(files[crashFile])
	_, status.HasStoredImages = files[storedImagesFile]
	_, status.Left = files[leftFile]
	_, status.Booted = files[bootedFile]
	_, status.Delivered = files[deliveredFile]

	if outcome, ended := files[outcomeFile]; ended {
		fields := make([]string, 4)
		copy(fields, strings.SplitN(string(outcome), "\n", len(fields)))
		if status.Succeeded = fields[0] == "succeeded"; !status.Succeeded {
			status.Failure = &Failure{Result: fields[0], Step: fields[1], Log: fields[2], Output: fields[3]}
		}
	}
	return status, nil
}

// RecordProviderID replaces the provider id with the one that the Node has given itself.
func (n Node) RecordProviderID(ctx context.Context, id string) error {
	return n.Engine.WriteFiles(ctx, n.ID, statusFile(providerIDFile, id))
}

// RecordUpdate notes that an in-place update is complete.
func (n Node) RecordUpdate(ctx context.Context, name string) error {
	return n.Engine.WriteFiles(ctx, n.ID, statusFile(updateFile, name))
}

// RecordLeft notes that the node has been taken out of the load balancer for good.
func (n Node) RecordLeft(ctx context.Context) error {
	return n.Engine.WriteFiles(ctx, n.ID, statusFile(leftFile))
}

func statusFile(name string, lines ...string) container.File {
	return container.File{Path: path.Join(statusDirectory, name), Mode: 0o600, Content: []byte(strings.Join(lines, "\n"))}
}
