package fleet

import (
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	imagev1 "github.com/openshift/api/image/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/imageimport"
	fx "github.com/steadystate/steadystate/internal/fixture"
	internalstatus "github.com/steadystate/steadystate/internal/status"
	"github.com/steadystate/steadystate/internal/syncer"
	"github.com/steadystate/steadystate/versioning"
)

// process is one run of an operator. It is given the objects whenever they may have changed, and
// nil when only time has passed. It returns when it wants to run again.
type process func(seen *objects) (time.Time, error)

// operator starts a process.
type operator func(*cluster, *flakyAPI) process

// steadystate is an operator built on the library, with those delays in its policy.
func steadystate(delays conditions.Delays) operator {
	return func(c *cluster, api *flakyAPI) process {
		marker := map[string]string{versionAnnotation: newRelease}
		web := versioning.Operand{Name: "web", Version: newRelease, Image: c.webImage(newRelease), Annotations: marker}
		agent := versioning.Operand{Name: "agent", Version: newRelease, Image: "agent:" + newRelease, Generation: 2}
		catalog := versioning.Operand{Name: "catalog", Version: newRelease, Image: "catalog:" + newRelease}
		imports := imageimport.Source{Wanted: []imagev1.ImageStream{fx.Stream("sample", fx.Annotated(versionAnnotation, newRelease))}, Retries: &imageimport.Retries{}}

		policy := conditions.Policy{Release: newRelease, Sources: []string{"web", "agent", "catalog", "imports"}, Delays: delays}
		memory := syncer.Start(syncer.Config{Policy: policy, Pace: syncer.ReporterPace(time.Minute)}, c.now)
		var last *objects
		return func(seen *objects) (wake time.Time, err error) {
			in := syncer.Input{Now: c.now}
			if seen != nil {
				last = seen
				in.Reports = []conditions.Report{
					web.Deployment(seen.web, seen.webPods...), agent.DaemonSet(seen.agent, seen.agentPods...), catalog.Pods(seen.catalogPods...), imports.Report(seen.streams),
				}
			}
			if last != nil {
				imports.Retries = imports.SendRetries(last.streams, c.now, func(*imagev1.ImageStreamImport) error {
					c.after(5*time.Second, c.attemptImport)
					return nil
				})
			}
			memory, wake, err = settle(memory, in, api)
			return internalstatus.Earliest(wake, imports.Retries.Next), err
		}
	}
}

// settle steps a reporter's memory until it waits. Like the writer, it reads again after a conflict
// or a lost reply.
func settle(memory syncer.Memory, in syncer.Input, api *flakyAPI) (syncer.Memory, time.Time, error) {
	var read revision
	for {
		next, plan, err := syncer.Step(memory, in)
		if err != nil || in.Event != syncer.Read && !plan.Sync {
			return next, plan.Wake, err
		}
		done := in.Event == syncer.Read && (plan.Write == nil || api.update(read, *plan.Write) == nil)
		memory, in = next, syncer.Input{Now: in.Now, Event: syncer.Done}
		if done {
			continue
		}
		read, err = api.get()
		in.Event, in.Live = syncer.Read, read.status
		if err != nil {
			in.Event = syncer.Failed
		}
	}
}

// naive is a control for the judge, not a rival: it trusts any ready pod, waits on imports without
// looking for errors, never writes Degraded, and writes each change once.
func naive(c *cluster, api *flakyAPI) process {
	var said configv1.ConditionStatus
	return func(seen *objects) (time.Time, error) {
		if seen == nil {
			return time.Time{}, nil
		}
		stream := &seen.streams[0]
		ready := stream.Annotations[versionAnnotation] == newRelease && stream.Status.Tags[0].Items[0].Generation == *stream.Spec.Tags[0].Generation &&
			seen.web.Status.AvailableReplicas > 0 && seen.agent.Status.UpdatedNumberScheduled == seen.agent.Status.DesiredNumberScheduled &&
			slices.ContainsFunc(seen.catalogPods, func(pod corev1.Pod) bool { return len(pod.Status.Conditions) > 0 })
		progressing := configv1.ConditionTrue
		if ready {
			progressing = configv1.ConditionFalse
		}
		if said == progressing {
			return time.Time{}, nil
		}
		said = progressing

		if read, err := api.get(); err == nil {
			next := read.status
			next.Conditions, _ = conditions.Set(next.Conditions, configv1.ClusterOperatorStatusCondition{Type: configv1.OperatorProgressing, Status: progressing}, c.now)
			if ready {
				next.Versions = []configv1.OperandVersion{{Name: "operator", Version: newRelease}}
			}
			_ = api.update(read, next)
		}
		return time.Time{}, nil
	}
}
