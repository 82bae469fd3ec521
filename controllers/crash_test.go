package controllers_test

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

var crashSeed = flag.Uint64("crash-seed", 1, "orders the faults of the crash tests, and so how they combine")

// A fault is one thing that goes wrong at one Docker call.
type fault struct {
	kind, method string
	// nth counts that method's calls within one stage of a cluster's life, from 1.
	nth int
}

const (
	refused      = "refused"
	replyLost    = "reply lost"
	hangs        = "hangs"
	hangsAfter   = "hangs once done"
	killedBefore = "manager killed before"
	killedAfter  = "manager killed after"
	// The engine finishes the request while the next manager is at work.
	killedDuring = "manager killed during"
)

var (
	errInjected = errors.New("injected failure")
	errKilled   = errors.New("the manager is dead")
)

// faultsAt returns every fault that can strike the calls.
func faultsAt(calls map[string]int) (faults []fault) {
	for _, method := range slices.Sorted(maps.Keys(calls)) {
		kinds := []string{refused, replyLost, hangs, hangsAfter, killedBefore, killedAfter}
		switch method {
		case "Watch":
			// It has no end. One that goes silent is covered by the listing each minute.
			kinds = []string{refused, killedBefore}
		case "Create", "Start", "Stop", "Remove":
			kinds = append(kinds, killedDuring)
		}
		for nth := 1; nth <= calls[method]; nth++ {
			for _, kind := range kinds {
				faults = append(faults, fault{kind, method, nth})
			}
		}
	}
	return faults
}

// saboteur stands between a world's managers and its engine.
type saboteur struct {
	// kill ends the running manager as SIGKILL would, and returns at once.
	kill func()
	late sync.WaitGroup

	mutex  sync.Mutex
	calls  map[string]int
	next   fault
	struck bool
}

// arm starts a stage, and returns how the last one went.
func (s *saboteur) arm(next fault) (calls map[string]int, struck bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	calls, struck = s.calls, s.struck
	s.calls, s.next, s.struck = map[string]int{}, next, false
	return calls, struck
}

func (s *saboteur) kindOfFault(method string) string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.calls[method]++; method != s.next.method || s.calls[method] != s.next.nth {
		return ""
	}
	s.struck = true
	return s.next.kind
}

func (s *saboteur) around(ctx context.Context, method string, call func(context.Context) error) error {
	switch s.kindOfFault(method) {
	case refused:
		return errInjected
	case replyLost:
		return cmp.Or(call(ctx), errInjected)
	case hangs:
		return hang(ctx)
	case hangsAfter:
		return cmp.Or(call(ctx), hang(ctx))
	case killedBefore:
		s.kill()
		return errKilled
	case killedAfter:
		defer s.kill()
		return cmp.Or(call(ctx), errKilled)
	case killedDuring:
		s.late.Go(func() {
			time.Sleep(rand.N(400 * time.Millisecond))
			_ = call(context.WithoutCancel(ctx))
		})
		s.kill()
		return errKilled
	}
	return call(ctx)
}

// hang lets other work go on for a while, then skips to the call's deadline. With none, it never returns.
func hang(ctx context.Context) error {
	var skip <-chan time.Time
	if _, bounded := ctx.Deadline(); bounded {
		skip = time.After(500 * time.Millisecond)
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-skip:
		return context.DeadlineExceeded
	}
}

// crashAnywhere runs lives of a cluster, with one fault in each stage, until that many have struck.
// The faults are drawn without replacement from all that fit the calls of a life in which nothing goes wrong.
func crashAnywhere(t *testing.T, schedules, atOnce int, newLife func(*testing.T) *life) {
	var possible [][]fault
	if !t.Run("no fault", func(t *testing.T) {
		for _, result := range newLife(t).live(make([]fault, len(stages))) {
			possible = append(possible, faultsAt(result.calls))
		}
	}) {
		t.FailNow()
	}

	var mutex sync.Mutex
	random, decks, struck := rand.New(rand.NewPCG(*crashSeed, 0)), make([][]fault, len(stages)), map[string]int{}
	// pending counts the faults that are under way, and those that -run has left out.
	total, pending := 0, 0
	draw := func() (faults []fault) {
		mutex.Lock()
		defer mutex.Unlock()
		if total+pending >= schedules || t.Failed() {
			return nil
		}
		pending += len(stages)
		for i := range decks {
			if len(decks[i]) == 0 {
				decks[i] = slices.Clone(possible[i])
				random.Shuffle(len(decks[i]), func(a, b int) { decks[i][a], decks[i][b] = decks[i][b], decks[i][a] })
			}
			faults, decks[i] = append(faults, decks[i][0]), decks[i][1:]
		}
		return faults
	}
	var lanes sync.WaitGroup
	for range atOnce {
		lanes.Go(func() {
			for faults := draw(); faults != nil; faults = draw() {
				var results []stageResult
				t.Run(fmt.Sprint(faults), func(t *testing.T) { results = newLife(t).live(faults) })
				mutex.Lock()
				pending -= len(results)
				for i, result := range results {
					// Events coalesce, so a stage may make fewer calls than it did before.
					if result.struck {
						total++
						struck[faults[i].kind]++
					}
				}
				mutex.Unlock()
			}
		})
	}
	lanes.Wait()
	for i, stage := range stages {
		t.Logf("%s has %d possible faults", stage.name, len(possible[i]))
	}
	t.Logf("%d faults struck: %v", total, struck)
	NewWithT(t).Expect(total + pending).To(BeNumerically(">=", schedules))
}

func TestCrashAnywhere(t *testing.T) {
	crashAnywhere(t, 1000, 16, func(t *testing.T) *life {
		w := newNamespace(t)
		w.engine.AddImage("kindest/node:v1.35.0")
		return &life{world: w, real: w.engine, version: "v1.34.3", upgradeTo: "v1.35.0", preload: brokenImage}
	})
}
