package plan

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// compareAll plans each Cluster that the new documents have or, through its class, reach.
func (p *planner) compareAll(ctx context.Context, before map[ref]*rendering, refused map[ref]field.ErrorList) ([]Cluster, []Finding) {
	var names []ref
	for name, source := range p.sources {
		if name.GroupKind != clusterKind {
			continue
		}
		if class := p.classes[ref{classKind, p.classOf(ctx, source.Unstructured)}]; !p.dropped[name] || p.Live == nil || (class != nil && p.touches(class)) {
			names = append(names, name)
		}
	}
	slices.SortFunc(names, func(a, b ref) int { return strings.Compare(a.ObjectKey.String(), b.ObjectKey.String()) })

	clusters, findings := make([]Cluster, len(names)), make([][]Finding, len(names))
	inParallel(ctx, len(names), func(i int) {
		name := names[i]
		old, existed := before[name]
		cluster := p.asCluster(ctx, cmp.Or(p.find(name), p.sources[name].Unstructured))
		class := p.classes[ref{classKind, p.classOf(ctx, p.sources[name].Unstructured)}]
		var now *rendering
		if refused[name] == nil && class != nil && !hasRefusedPart(class, refused) {
			now, findings[i] = p.render(ctx, cluster, old, true)
		}
		result := p.compare(ctx, cluster, old, now)
		switch {
		case !cluster.Spec.Topology.IsDefined() && refused[name] == nil:
			result.Verdict, result.Notes = Unknown, []string{"it has no ClusterClass, so its objects are only checked one by one"}
		case existed && old == nil && now != nil:
			result.doubt("its old files could not be evaluated")
		case p.dropped[name] && p.Live == nil:
			result.Verdict, result.Notes = worse(result.Verdict, Removed), append(result.Notes, "it is only in the old files, so a tool that prunes deletes it; if it stays, give its file with -f too")
		case p.Live != nil && p.Live.Unsettled[name.ObjectKey] != "":
			result.doubt("the management cluster has not caught up with it: " + Redact(p.Live.Unsettled[name.ObjectKey]))
		}
		clusters[i] = result
	})
	return clusters, slices.Concat(findings...)
}

// compare takes a nil old for a new Cluster, and a nil now for one that is refused.
func (p *planner) compare(ctx context.Context, cluster *clusterv1.Cluster, old, now *rendering) Cluster {
	result := Cluster{Namespace: cluster.Namespace, Name: cluster.Name, Class: cluster.Spec.Topology.ClassRef.Name, Verdict: Unchanged, Groups: []Group{}}
	old = cmp.Or(old, &rendering{})
	if now == nil {
		for _, g := range old.groups {
			result.Groups = append(result.Groups, Group{Kind: g.kind, Name: g.name, Verdict: Refused, Machines: replicasOf(g, 1)})
		}
		result.Verdict = Refused
		return result
	}
	if old.infrastructure != nil {
		if result.Changes = diff(old.infrastructure, now.infrastructure); len(result.Changes) > 0 {
			result.Verdict = MetadataOnly
		}
	}
	result.Objects = []*unstructured.Unstructured{now.infrastructure}
	gone := slices.DeleteFunc(slices.Clone(old.groups), func(g *group) bool { return now.group(g.kind, g.name).object != nil })
	for _, g := range slices.Concat(now.groups, gone) {
		after := now.group(g.kind, g.name)
		judged := p.judge(ctx, cluster, old.group(g.kind, g.name), after, p.Live.machines(cluster, g))
		result.Groups, result.Verdict = append(result.Groups, judged), worse(result.Verdict, judged.Verdict)
		result.Objects = append(result.Objects, slices.DeleteFunc(after.parts(), func(part *unstructured.Unstructured) bool { return part == nil })...)
	}
	if old.class != nil {
		for _, why := range p.doubts(ref{clusterKind, client.ObjectKeyFromObject(cluster)}, old, now, result.Verdict) {
			result.doubt(why)
		}
	}
	if ptr.Deref(cluster.Spec.Paused, false) {
		result.Notes = append(result.Notes, "it is paused, so all this waits until it is resumed")
	}
	return result
}
