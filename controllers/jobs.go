package controllers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	infrav1 "github.com/capdock/capdock/api/v1beta2"
)

var stepDuration = promauto.With(metrics.Registry).NewHistogramVec(prometheus.HistogramOpts{
	Name:    "capdock_step_duration_seconds",
	Help:    "Time taken by each attempt at a provisioning step.",
	Buckets: prometheus.ExponentialBuckets(0.125, 2, 13),
}, []string{"step", "result"})

// jobs runs slow work outside the reconciler, and wakes its object when it ends. It records no
// success: a reconciler learns of that by observing, so all work must be safe to repeat.
type jobs struct {
	ctx   context.Context
	waker waker

	mutex    sync.Mutex
	byObject map[client.ObjectKey]map[string]*job
}

type job struct {
	// cancel is nil between attempts.
	cancel context.CancelFunc
	// inputVersion is the getInputVersion of the object when the last attempt began.
	inputVersion [2]int64
	failure      error
	delay        time.Duration
	retryAt      time.Time
}

func newJobs(ctx context.Context) *jobs {
	return &jobs{ctx: ctx, waker: newWaker(), byObject: map[client.ObjectKey]map[string]*job{}}
}

// run makes sure that the named work is under way. It returns the last attempt's failure
// until one succeeds, so that status holds still between attempts, and otherwise progress.
func (j *jobs) run(object client.Object, name string, progress *obstacle, work func(context.Context) error) error {
	key := client.ObjectKeyFromObject(object)
	j.mutex.Lock()
	defer j.mutex.Unlock()
	if j.byObject[key] == nil {
		j.byObject[key] = map[string]*job{}
	}
	current := j.byObject[key][name]
	if current == nil {
		current = &job{}
		j.byObject[key][name] = current
	}

	// A failure is not reported, and delays no attempt, once the input that caused it has changed.
	if version := getInputVersion(object); version != current.inputVersion {
		if current.cancel != nil {
			return progress
		}
		*current = job{inputVersion: version}
	}
	pause := max(0, time.Until(current.retryAt))
	if current.cancel == nil && pause == 0 {
		var ctx context.Context
		ctx, current.cancel = context.WithCancel(j.ctx)
		go j.attempt(ctx, key, name, current, work)
	}
	if current.failure == nil {
		return progress
	}
	failure := *asObstacle(current.failure)
	return failure.retry(pause)
}

// getInputVersion returns the generations of the specs that an object's work depends on.
func getInputVersion(object client.Object) [2]int64 {
	version := [2]int64{object.GetGeneration()}
	if dockerMachine, ok := object.(*infrav1.DockerMachine); ok {
		version[1] = dockerMachine.Status.ClusterGeneration
	}
	return version
}

// runWithRecover turns a panic into an error, as controller-runtime does for a reconciler.
func runWithRecover(ctx context.Context, work func(context.Context) error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("panic: %v", value)
			ctrl.LoggerFrom(ctx).Error(err, "Recovered from a panic", "stack", string(debug.Stack()))
		}
	}()
	return work(ctx)
}

func (j *jobs) attempt(ctx context.Context, key client.ObjectKey, name string, current *job, work func(context.Context) error) {
	started := time.Now()
	err := runWithRecover(ctx, work)
	result := "succeeded"
	switch {
	case errors.Is(ctx.Err(), context.Canceled):
		result, err = "cancelled", nil
	case err != nil:
		result = "failed"
		ctrl.LoggerFrom(ctx).Error(err, "Step failed", "step", name, "object", key)
	}
	stepDuration.WithLabelValues(name, result).Observe(time.Since(started).Seconds())

	j.mutex.Lock()
	current.cancel()
	current.cancel, current.failure = nil, err
	current.delay = min(max(2*current.delay, 500*time.Millisecond), maxRetryDelay)
	if err == nil {
		j.forget(key, name)
	} else {
		current.retryAt = time.Now().Add(min(current.delay, cmp.Or(asObstacle(err).retryAfter, maxRetryDelay)))
	}
	j.mutex.Unlock()
	j.waker.wake(j.ctx, key)
}

// stop cancels an object's work, other than that named to keep, and reports whether all of it has ended.
func (j *jobs) stop(key client.ObjectKey, keep string) bool {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	ended := true
	for name, current := range j.byObject[key] {
		switch {
		case name == keep:
		case current.cancel != nil:
			current.cancel()
			ended = false
		default:
			j.forget(key, name)
		}
	}
	return ended
}

func (j *jobs) forget(key client.ObjectKey, name string) {
	delete(j.byObject[key], name)
	if len(j.byObject[key]) == 0 {
		delete(j.byObject, key)
	}
}
