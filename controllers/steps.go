package controllers

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	v1beta1conditions "sigs.k8s.io/cluster-api/util/conditions/deprecated/v1beta1"
	"sigs.k8s.io/cluster-api/util/patch"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// obstacle is why a step is not done. Any other error from a step is retried with backoff.
type obstacle struct {
	reason  string
	message string
	// wrong sets a fault apart from work in progress.
	wrong bool
	// retryAfter is zero when an event will come.
	retryAfter time.Duration
}

func (o *obstacle) Error() string { return o.message }

// waiting is for something that is on its way.
func waiting(reason, format string, args ...any) *obstacle {
	return &obstacle{reason: reason, message: fmt.Sprintf(format, args...)}
}

// stalled is for something that only the user can fix.
func stalled(reason, format string, args ...any) *obstacle {
	return &obstacle{reason: reason, message: fmt.Sprintf(format, args...), wrong: true}
}

// retry is for a cause whose fix brings no event.
func (o *obstacle) retry(after time.Duration) *obstacle {
	o.retryAfter = after
	return o
}

// step is one part of a pass. The condition, if any, reports its result.
type step struct {
	condition string
	run       func(context.Context) error
}

type reported interface {
	client.Object
	conditions.Setter
	v1beta1conditions.Setter
}

// pass is one reconcile of an object: the steps, in order, up to the first that is not done.
type pass struct {
	object reported
	// summary is the condition that repeats the first obstacle.
	summary string
	steps   []step
	// alsoSets are conditions that steps set themselves.
	alsoSets []string
}

// run carries out a pass and saves its result, in one place.
func (p *provider) run(ctx context.Context, pass pass) (ctrl.Result, error) {
	helper, err := patch.NewHelper(pass.object, p.client)
	if err != nil {
		return ctrl.Result{}, err
	}
	var stepErr error
	owned := append([]string{pass.summary, clusterv1.PausedCondition}, pass.alsoSets...)
	for _, s := range pass.steps {
		if stepErr == nil {
			stepErr = s.run(ctx)
			setCondition(pass.object, s.condition, stepErr)
		}
		owned = append(owned, s.condition)
	}

	reasonBefore := conditions.GetReason(pass.object, pass.summary)
	setCondition(pass.object, pass.summary, stepErr)
	if after := conditions.Get(pass.object, pass.summary); after.Reason != reasonBefore {
		p.announce(ctx, pass.object, after, stepErr)
	}

	var ownedOld []clusterv1.ConditionType
	for _, condition := range owned {
		ownedOld = append(ownedOld, clusterv1.ConditionType(condition))
	}
	err = helper.Patch(ctx, pass.object, patch.WithOwnedConditions{Conditions: owned}, patch.WithOwnedV1Beta1Conditions{Conditions: ownedOld})
	if err := ignoreGone(err); err != nil {
		return ctrl.Result{}, err
	}
	if o, ok := errors.AsType[*obstacle](stepErr); ok {
		return ctrl.Result{RequeueAfter: o.retryAfter}, nil
	}
	return ctrl.Result{}, stepErr
}

// setCondition reports a result in both the present form and v1beta1's.
func setCondition(object reported, condition string, err error) {
	if condition == "" {
		return
	}
	if err == nil {
		conditions.Set(object, metav1.Condition{Type: condition, Status: metav1.ConditionTrue, Reason: condition})
		v1beta1conditions.MarkTrue(object, clusterv1.ConditionType(condition))
		return
	}
	o, severity := asObstacle(err), clusterv1.ConditionSeverityInfo
	if o.wrong {
		severity = clusterv1.ConditionSeverityWarning
	}
	// Cluster API copies the message into conditions of its own, so it is kept well under their limit.
	message := truncate(o.message, 4096)
	conditions.Set(object, metav1.Condition{Type: condition, Status: metav1.ConditionFalse, Reason: o.reason, Message: message})
	v1beta1conditions.MarkFalse(object, clusterv1.ConditionType(condition), o.reason, severity, "%s", message)
}

func (p *provider) announce(ctx context.Context, object client.Object, summary *metav1.Condition, err error) {
	eventType, note := corev1.EventTypeNormal, summary.Type+" is true"
	if err != nil {
		note = summary.Message
		if asObstacle(err).wrong {
			eventType = corev1.EventTypeWarning
		}
	}
	ctrl.LoggerFrom(ctx).Info(note, "reason", summary.Reason)
	const maxNoteBytes = 1024
	p.recorder.Eventf(object, nil, eventType, summary.Reason, "Reconcile", "%s", truncate(note, maxNoteBytes))
}

func truncate(text string, maxBytes int) string {
	return strings.ToValidUTF8(text[:min(len(text), maxBytes)], "")
}
