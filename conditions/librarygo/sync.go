package librarygo

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	"github.com/openshift/library-go/pkg/controller/factory"
	"github.com/openshift/library-go/pkg/operator/management"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/operatorstatus"
)

const (
	// timeToApply is how long an upgrade gives the other controllers, from the first sync, to apply what has changed.
	timeToApply = time.Minute
	// pollKey is the queue key of a sync that only looks at the workloads again. They have no informer, so that
	// an idle operator costs nothing.
	pollKey    = "workloads"
	pollPeriod = 10 * time.Second
)

// history is what a sync needs to know of the earlier ones.
type history struct {
	// managedSince is the time of the first of the syncs in a row that have found the resource Managed, or zero.
	managedSince time.Time
	// wasStopped is whether one has found it Unmanaged or Removed.
	wasStopped bool
	// upgraded is whether one has found another release published. A deletion of the ClusterOperator does not make that an install.
	upgraded bool
	// related is what the function for related objects last gave.
	related []configv1.ObjectReference
}

// Sync looks at the operator resource once. If Run is not running, as in a test, it also waits for the status to be stored.
func (c *StatusSyncer) Sync(ctx context.Context, syncCtx factory.SyncContext) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	r, err := c.reporter()
	if err != nil {
		return err
	}
	if !c.running.Load() { // this sync then runs one of its own
		r, _ = c.newReporter()
		for _, further := range c.further.Range {
			_ = r.Report(further.(conditions.Report)) // the other has accepted it
		}
	}
	live, _ := c.lister.Get(c.name) // a lister fails only for a missing object
	r.Observe(live)
	stored := cmp.Or(live, &configv1.ClusterOperator{}).Status

	spec, resource, _, readErr := c.operator.GetOperatorState()
	if readErr != nil {
		spec, resource = nil, nil
		c.recorder.Warningf("StatusNotFound", "Unable to determine current operator status for clusteroperator/%s", c.name)
	}
	state, published, now := managementState(spec), conditions.Version(stored), c.clock.Now()
	pending := published != c.release
	c.past = c.past.after(state, pending && published != "", now)
	if c.relatedFunc != nil && syncCtx.QueueKey() != pollKey {
		known, related := c.relatedFunc()
		if !known {
			related = stored.RelatedObjects
		}
		c.past.related = append([]configv1.ObjectReference{}, related...)
	}

	source, upgrading, starting := c.source(), pending && c.past.upgraded, now.Sub(c.past.managedSince) < timeToApply
	managed := resource != nil && state == operatorv1.Managed
	needsProof := pending || c.shadow.doubtsVersion()
	if managed && needsProof {
		reports := c.workloads.report(ctx, resource.Generations, upgrading)
		c.shadow.sees(reports, pending, starting, c.release)
		source.Workloads = reports
		syncCtx.Queue().AddAfter(pollKey, pollPeriod)
	}
	report := source.Report(&operatorv1.OperatorSpec{ManagementState: state}, c.past.withFreshTimes(resource), c.versions.GetVersions())
	if managed && upgrading {
		report = untilApplied(report, starting, spec)
	}
	report.RelatedObjects = c.past.related

	if err := r.Report(report); err != nil || c.running.Load() {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	stopped := make(chan error)
	go func() { stopped <- r.Start(ctx) }()
	err = r.Flush(ctx)
	stop()
	return errors.Join(err, <-stopped)
}

// managementState returns the state that the operator's controllers go by.
func managementState(spec *operatorv1.OperatorSpec) operatorv1.ManagementState {
	switch {
	case spec == nil, management.IsOperatorAlwaysManaged():
	case spec.ManagementState == operatorv1.Unmanaged:
		return operatorv1.Unmanaged
	case spec.ManagementState == operatorv1.Removed && management.IsOperatorRemovable():
		return operatorv1.Removed
	}
	return operatorv1.Managed
}

func (h history) after(state operatorv1.ManagementState, upgraded bool, now time.Time) history {
	switch {
	case state != operatorv1.Managed:
		h.managedSince, h.wasStopped = time.Time{}, true
	case h.managedSince.IsZero():
		h.managedSince = now
	}
	h.upgraded = h.upgraded || upgraded
	return h
}

// withFreshTimes dates no condition from before the resource was Managed again. Controllers do not run while it is not.
// So an outage that was repaired meanwhile is still there, and they need its delay to notice.
func (h history) withFreshTimes(resource *operatorv1.OperatorStatus) *operatorv1.OperatorStatus {
	if resource == nil || !h.wasStopped {
		return resource
	}
	resource = resource.DeepCopy()
	for i, c := range resource.Conditions {
		if c.LastTransitionTime.Time.Before(h.managedSince) {
			resource.Conditions[i].LastTransitionTime.Time = h.managedSince
		}
	}
	return resource
}

func (c *StatusSyncer) source() operatorstatus.Source {
	source := operatorstatus.Source{Operands: map[string]string{"operator": c.release}, Inertia: c.degradedInertia, Adjust: c.adjust}
	maps.Copy(source.Operands, c.operands)
	if c.degradedInertia == nil && c.delays.Degraded != 0 {
		usual := operatorstatus.DefaultInertia(operatorv1.OperatorCondition{})
		source.Inertia = func(condition operatorv1.OperatorCondition) time.Duration {
			if own := operatorstatus.DefaultInertia(condition); own != usual {
				return max(own, c.delays.Degraded)
			}
			return c.delays.Degraded
		}
	}
	if c.availableInertia != nil {
		source.Adjust = func(condition operatorv1.OperatorCondition, part *conditions.Report) {
			part.Delays.Unavailable = cmp.Or(c.availableInertia(condition), conditions.NoDelay)
			if c.adjust != nil {
				c.adjust(condition, part)
			}
		}
	}
	return source
}

// untilApplied holds an upgrade while a controller may still have something to apply. No workload shows that for a release
// that changes only a flag. A controller that is Degraded may be failing to apply it.
func untilApplied(report conditions.Report, starting bool, spec *operatorv1.OperatorSpec) conditions.Report {
	hold := func(message string) {
		report.Findings = append(report.Findings, conditions.Finding{
			Effect: conditions.Unfinished, Subject: "controllers", Reason: operatorstatus.ReasonAwaitingVersion, Message: message,
		})
	}
	switch {
	case spec.ManagementState == operatorv1.Removed && management.IsOperatorNotRemovable():
		hold("managementState is Removed, which this operator does not support; set it to Managed")
	case starting && !report.HoldsVersion():
		hold("they have a minute to apply the release")
	}
	for i, part := range report.Parts {
		fault := slices.IndexFunc(part.Findings, func(f conditions.Finding) bool { return f.Effect == conditions.Degraded && f.Delay != conditions.Never })
		if fault >= 0 {
			unfinished := part.Findings[fault]
			unfinished.Effect = conditions.Unfinished
			report.Parts[i].Findings = append(slices.Clip(part.Findings), unfinished)
		}
	}
	return report
}
