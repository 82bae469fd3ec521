package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/capdock/capdock/internal/identity"
	"github.com/capdock/capdock/pkg/container"
)

// timeline has a row for each of a cluster's containers, in the order of their making.
type timeline []milestones

// milestones are times since the clock started. Those that a container does not have are zero.
type milestones struct {
	role                                            string
	created, booted, bootstrapping, joined, isReady time.Duration
}

// timeline is read afterwards, from Docker's and Kubernetes' own records, so that it slows nothing.
func (h *host) timeline(ctx context.Context) (timeline, error) {
	workload, err := h.connect(ctx, h.cluster(0))
	if err != nil {
		return nil, err
	}
	ready, err := readyNodes(ctx, workload)
	if err != nil {
		return nil, err
	}
	containers, err := h.engine.List(ctx, container.Labels{identity.ClusterLabel: h.cluster(0)})
	if err != nil {
		return nil, err
	}
	var rows timeline
	for _, c := range containers {
		row, err := h.milestones(ctx, c)
		if err != nil {
			return nil, err
		}
		if since, isNode := ready[c.Name]; isNode {
			row.isReady = since.Sub(h.started)
		}
		rows = append(rows, row)
	}
	slices.SortFunc(rows, func(a, b milestones) int { return cmp.Compare(a.created, b.created) })
	return rows, nil
}

func (h *host) milestones(ctx context.Context, c container.Container) (milestones, error) {
	row := milestones{role: c.Labels[identity.RoleLabel]}
	created, err := h.output(ctx, "", "docker", "inspect", "--format", "{{.Created}} created", c.ID)
	if err != nil {
		return row, err
	}
	console, err := h.output(ctx, "", "docker", "logs", "--timestamps", c.ID)
	for line := range strings.Lines(created + console) {
		stamp, text, _ := strings.Cut(line, " ")
		at, _ := time.Parse(time.RFC3339Nano, stamp)
		for sign, milestone := range map[string]*time.Duration{
			"created": &row.created, "capdock: booted": &row.booted, "capdock: running": &row.bootstrapping, "capdock: bootstrap finished": &row.joined,
		} {
			if *milestone == 0 && strings.Contains(text, sign) {
				*milestone = at.Sub(h.started)
			}
		}
	}
	return row, err
}

func (t timeline) print(out io.Writer) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	text := "  CONTAINER\tCREATED\tBOOTED\tKUBEADM FROM\tTO\tNODE READY\n"
	for _, row := range t {
		text += "  " + row.role
		for _, at := range []time.Duration{row.created, row.booted, row.bootstrapping, row.joined, row.isReady} {
			text += "\t"
			if at != 0 {
				text += fmt.Sprintf("%.1f", at.Seconds())
			}
		}
		text += "\n"
	}
	_, err := io.WriteString(table, text)
	return cmp.Or(err, table.Flush())
}
