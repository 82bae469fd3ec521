// Command bench times capdock beside CAPD and kind, on one engine. Run it with "make bench".
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"slices"
	"syscall"
)

func main() {
	names := flag.String("scenarios", "", "comma-separated scenarios to run; by default, those that have a target")
	runs := flag.Int("runs", 3, "times to run each")
	alone := flag.Bool("alone", false, "time only capdock, for tuning")
	flag.Parse()
	log.SetFlags(log.Ltime)

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, *names, *runs, *alone)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, names string, runs int, alone bool) (err error) {
	chosen, err := choose(names)
	if err != nil {
		return err
	}
	if runs < 1 {
		return errors.New("RUNS must be at least 1")
	}
	h, err := newHost(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, h.close(context.WithoutCancel(ctx))) }()

	trials := trialsOf(chosen)
	if alone {
		trials = slices.DeleteFunc(trials, func(t trial) bool { return t.side == capd || t.side == kind || t.action == replace })
	}
	// Each round takes every side in turn, so that a slow spell of the machine falls on all of them.
	measured := results{}
	for round := range runs {
		for _, t := range trials {
			outcome, err := t.run(ctx, h)
			if err != nil {
				return fmt.Errorf("%s: %w", t, err)
			}
			log.Printf("round %d of %d: %s took %.1f s", round+1, runs, t, outcome.took.Seconds())
			measured[t] = append(measured[t], outcome)
		}
	}
	return report(os.Stdout, chosen, measured)
}
