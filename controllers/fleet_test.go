package controllers_test

import (
	"fmt"
	"net/netip"
	"runtime"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/util/workqueue"

	"github.com/capdock/capdock/pkg/container"
)

// BenchmarkFleet makes clusters of 3+7 machines, leaves them alone, and deletes them. The sizes
// rise, because the memory figure is the peak of the whole process, fake engine included.
func BenchmarkFleet(b *testing.B) {
	SetDefaultEventuallyTimeout(10 * time.Minute)
	for _, clusters := range []int{10, 100} {
		b.Run(fmt.Sprintf("machines=%d", clusters*fleetClusterSize), func(b *testing.B) {
			for b.Loop() {
				measureFleet(b, clusters)
			}
		})
	}
}

const fleetClusterSize = 10

func measureFleet(b *testing.B, clusters int) {
	w := newNamespace(b)
	w.Expect(w.engine.CreateNetwork(w.ctx, container.Network{Name: managementNetwork, Subnet: netip.MustParsePrefix("198.18.0.0/16")})).To(Succeed())
	defer w.start().stop()
	machines := float64(clusters * fleetClusterSize)
	phase := func(name string, work func()) {
		started, cpu, listed := time.Now(), usage().Utime.Nano(), w.engine.Listed()
		work()
		b.ReportMetric(time.Since(started).Seconds(), name+"-s")
		b.ReportMetric(float64(usage().Utime.Nano()-cpu)/1e6/machines, name+"-cpu-ms/machine")
		b.ReportMetric(float64(w.engine.Listed()-listed)/machines, name+"-listed/machine")
	}

	fleet := make([][]withConditions, clusters)
	phase("create", func() {
		workqueue.ParallelizeUntil(w.ctx, 4, clusters, func(i int) { fleet[i] = w.addConnectedCluster(fmt.Sprint("c", i)) })
		for _, objects := range fleet {
			w.awaitReady(objects...)
		}
	})

	// Each minute the provider lists all containers, and looks once more at those that have changed.
	time.Sleep(70 * time.Second)
	writes, calls := w.writes.Load(), w.engineCalls()
	time.Sleep(time.Minute)
	b.ReportMetric(float64(w.writes.Load()-writes), "settled-writes/min")
	b.ReportMetric(float64(w.engineCalls()-calls), "settled-docker-calls/min")

	phase("delete", func() {
		workqueue.ParallelizeUntil(w.ctx, 4, clusters, func(i int) {
			for _, object := range fleet[i] {
				w.delete(object)
			}
		})
		for _, objects := range fleet {
			for _, object := range objects {
				w.awaitGone(object)
			}
		}
	})
	w.Expect(w.containers()).To(BeEmpty())

	peak := float64(usage().Maxrss) / 1024
	if runtime.GOOS == "darwin" {
		peak /= 1024
	}
	b.ReportMetric(peak, "peak-MiB")
	b.ReportMetric(0, "ns/op")
}

// addConnectedCluster returns the provider's objects. The test's API server is the workload cluster too.
func (w *world) addConnectedCluster(name string) []withConditions {
	c := w.addCluster(name, withKubeadmControlPlane)
	w.connect(c)
	objects := []withConditions{c.docker}
	for i := range fleetClusterSize {
		objects = append(objects, w.addMachine(c, fmt.Sprint(name, "-", i), func(m machine) {
			if i < 3 {
				controlPlane(m)
			}
		}).docker)
	}
	return objects
}

func (w *world) engineCalls() (total int) {
	for _, count := range w.engine.Calls() {
		total += count
	}
	return total
}

func usage() *syscall.Rusage {
	var own syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &own)
	return &own
}
