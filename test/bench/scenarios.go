package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// side is one way of making clusters.
type side string

const (
	capd     side = "CAPD"
	embedded side = "capdock"
	// stock is this provider on stock Cluster API.
	stock side = "capdock under clusterctl"
	kind  side = "kind"
	// replacing is the embedded plane when it replaces machines that it could have resized.
	replacing side = "replacing"
)

type shape struct{ clusters, controlPlanes, workers int }

func (s shape) String() string {
	return strings.TrimPrefix(fmt.Sprintf("%d x %d+%d", s.clusters, s.controlPlanes, s.workers), "1 x ")
}

// scenario compares one action on two sides.
type scenario struct {
	name         string
	ours, theirs side
	action       action
	shape        shape
	busy         bool
	// sequel compares what follows the action: a load of the image rebuilt, or else the clusters' deletion.
	sequel bool
	// target is how many times as fast we mean to be. Scenarios without one run only when named.
	target float64
}

var scenarios = []scenario{
	{name: "zero-to-cluster", ours: embedded, theirs: capd, action: fromNothing, shape: shape{1, 1, 1}, target: 3},
	{name: "create-1+1", ours: embedded, theirs: capd, action: create, shape: shape{1, 1, 1}, target: 2.5},
	{name: "create-3+2", ours: embedded, theirs: capd, action: create, shape: shape{1, 3, 2}, target: 2.5},
	{name: "create-1+10", ours: embedded, theirs: capd, action: create, shape: shape{1, 1, 10}, target: 2},
	{name: "delete-1+1", ours: embedded, theirs: capd, action: create, shape: shape{1, 1, 1}, sequel: true, target: 3},
	{name: "stock-create-1+1", ours: stock, theirs: capd, action: create, shape: shape{1, 1, 1}, target: 1.4},
	{name: "stock-create-3+2", ours: stock, theirs: capd, action: create, shape: shape{1, 3, 2}, target: 2},
	{name: "up-vs-kind", ours: embedded, theirs: kind, action: up, shape: shape{1, 1, 2}, target: 1},
	{name: "resize-3-workers", ours: embedded, theirs: replacing, action: resize, shape: shape{1, 1, 3}, busy: true, target: 10},

	{name: "create-1+25", ours: embedded, theirs: capd, action: create, shape: shape{1, 1, 25}},
	{name: "create-5-clusters", ours: embedded, theirs: capd, action: create, shape: shape{5, 1, 1}},
	{name: "resize-3-empty", ours: embedded, theirs: replacing, action: resize, shape: shape{1, 1, 3}},
	{name: "load-1GiB", ours: embedded, theirs: kind, action: load, shape: shape{1, 1, 4}},
	{name: "reload-1GiB", ours: embedded, theirs: kind, action: load, shape: shape{1, 1, 4}, sequel: true},
}

func (s scenario) trial(of side) trial {
	if of == replacing {
		return trial{embedded, replace, s.shape, s.busy}
	}
	return trial{of, s.action, s.shape, s.busy}
}

func choose(names string) ([]scenario, error) {
	if names == "" {
		return slices.DeleteFunc(slices.Clone(scenarios), func(s scenario) bool { return s.target == 0 }), nil
	}
	var chosen []scenario
	for name := range strings.SplitSeq(names, ",") {
		i := slices.IndexFunc(scenarios, func(s scenario) bool { return s.name == name })
		if i < 0 {
			return nil, fmt.Errorf("there is no scenario %q; docs/performance.md lists them", name)
		}
		chosen = append(chosen, scenarios[i])
	}
	return chosen, nil
}

// trialsOf returns each trial once, and those of one side together, so that they share a management cluster.
func trialsOf(chosen []scenario) []trial {
	var trials []trial
	for _, s := range chosen {
		for _, t := range []trial{s.trial(s.ours), s.trial(s.theirs)} {
			if !slices.Contains(trials, t) {
				trials = append(trials, t)
			}
		}
	}
	slices.SortStableFunc(trials, func(a, b trial) int { return cmp.Compare(a.side, b.side) })
	return trials
}
