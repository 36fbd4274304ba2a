// Package versioning proves which versions of an operator's operands are running.
//
// An operand is something that an operator runs. An [Operand] declares its version and image. Its
// methods turn a Deployment, DaemonSet, StatefulSet, Job, CronJob or plain pods into a
// conditions.Report, which holds the version back until the rollout is really over.
//
// [Mapping] reads a version-to-image ConfigMap without guessing.
//
// Every function is pure. Messages are for people and may change; the Reason constants do not.
package versioning

import (
	"errors"
	"fmt"
	"hash/fnv"
	"maps"
	"slices"
	"strconv"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/steadystate/steadystate/conditions"
)

// Operand is something that an operator runs, as it should be. It needs a Name, a Version or Unversioned,
// and proof that it was applied for this release, which usually comes from [Operand.Applied]:
//
//	web := versioning.Operand{Name: "web", Version: release}
//	d, err := apply(ctx) // your code: it returns what the server stored
//	report := web.Applied(d, err).Deployment(d, pods...)
//
// If one of those is missing, two fields contradict each other or a container's name is wrong, its reports have an error.
//
// Its methods report on the workload as it is. Pass nil, or an empty object, for one that does not exist. Pass all of the
// workload's pods, or all of the namespace's: the selector picks the right ones. Without the pods, some things cannot be known:
// the manual lists them under its limits. The Reason constants, such as [ReasonRollingOut], give the effect of each finding.
//
// # Rollouts
//
// A rollout is over when the workload is applied, the controller has observed its template, no
// old pod remains, and the new pods are available. A release that changes nothing needs no rollout.
//
// Scaling, a new node, a reboot and an eviction have the same counts as the end of a rollout. So
// all of them are Unfinished, which keeps Progressing True but never turns it True. Report whenever
// the workload changes, so that the start of a rollout is seen.
//
// A slow rollout does not stall, such as one that updates 5 of 250 nodes a minute. The report's Remaining is the number
// of old pods, and each new low starts the Stall delay again. With no old pod, as in an install, it is the number of
// missing pods, and a new high of available pods is progress too. The report's Revision changes with the template, and
// not with scaling. A new one starts the Stall delay again and forgets the earlier low, three times at most.
//
// A terminating pod first gets its grace period, so a router that may drain for an hour stalls
// after 80 minutes. Once the pod is gone, only the Stall delay is left.
//
// # Outages
//
// A rollout excuses an outage only if it may take every pod away, as Recreate or a rolling update of one pod
// does, or if it is the workload's first. The outage then shows after the progress deadline or the Stall delay.
//
// A workload that wants one pod, and has none for no known fault, gets 5 minutes to move it: see [conditions.TimingOnePod].
// Known faults are a pod's own, a recent crash loop, a stopped rollout, a refused pod and deletion. A workload that lacks
// more than half of its pods more than half of the time is Degraded in the end, however short each outage is.
//
// A Deployment says that it is in its first rollout. A new DaemonSet or StatefulSet has the counts
// of one that has lost every pod, so one of these must show that it is new:
//
//   - The operator is in an install or an upgrade.
//   - The object was reported as Create returned it, before its controller had observed it.
//   - Its managedFields show no status write after its first minute. Some caches drop that field.
//   - Its pods are given, were created in its first minute, and have never been ready.
//
// If the template changes before the first pod is ready, the managedFields or the pods must show
// that the workload is less than an hour old.
//
// # Which pods are old
//
// A pod is judged by its revision, the hash of its template that its controller puts in a label. So it
// is new although a webhook has changed quay.io/acme/web:2 to mirror.example/web:2. A pod with a digest
// other than the wanted one is always old, and one that no controller made is judged by its image alone.
//
// Finished pods, and new ones that are being evicted, are ignored. An unschedulable pod is named in
// messages, but is no fault by itself, since every drain causes one. Init containers count like containers.
type Operand struct {
	// Name is the source's name in reports, and the name of the version entry.
	Name string
	// Version is published once the rollout is over. It need not be the release.
	Version string
	// Unversioned is set instead of Version for an operand without a version entry. Its rollout still holds the release.
	Unversioned bool

	// Image, if set, must run before the version is published. The same digest is the same image, also behind
	// a mirror or as name:tag@digest. A tag is matched by the same name and tag, also with a digest added,
	// once the usual defaults are filled in: nginx is docker.io/library/nginx:latest.
	Image string
	// Container is the container, init container or image volume that should run Image. If empty, any may.
	Container string
	// Images are further images that must run, by the name of their container.
	Images map[string]string

	// Generation and Annotations are proofs for code that cannot call Applied, because it does not apply the
	// workload itself. Generation is the one that the apply returned. An older object holds the version.
	Generation int64
	// Annotations must be on the workload or on its pod template. Put the release in one.
	Annotations map[string]string
	// WaitsFor, if set, says what the operator waits for before it applies this operand, such as "the
	// migration". Until the workload is applied it is then Paused, and does not stall. It needs no proof
	// meanwhile. An outage or fault of the old workload still shows, and so does a rollout that has begun.
	//
	// A workload that was deleted reads as not created yet. So its outage does not show in an install or
	// upgrade, and otherwise only after the Stall delay.
	WaitsFor string

	// Role says how much the operator depends on this operand. The default is conditions.Essential.
	//
	// An Optional or Informational operand counts as Supporting until its apply has succeeded. After that no install or
	// upgrade waits for an Optional one, so none excuses its faults. Instead it gets the Stall delay before the usual
	// one, 22 minutes in all by default, also at a published release. That is for a workload that does not exist, a
	// DaemonSet or StatefulSet at generation 1 without an available pod, and plain pods of which none has been ready.
	Role conditions.Role
	// Tolerance is how many pods may be missing, as a number or a percentage. A percentage rounds down for the version, and
	// up for Degraded. A pod that crashes or cannot start is still Degraded, and an old pod that is ready always holds the
	// version. Tolerated old pods prove no rollout: if more nodes go down later, that is a shortage and is not Progressing.
	//
	// If nil, every missing pod holds the version and, after ShortageDelay, is Degraded. But a DaemonSet
	// tolerates a tenth, as [Operand.DaemonSet] says, and is not Degraded for its maxUnavailable either.
	Tolerance *intstr.IntOrString
	// ShortageDelay is how long too many pods may be missing before that is Degraded. The default is 30
	// minutes, which outlasts a drain and a reboot, or Delays.Degraded if that is longer. A workload that
	// is not as wanted in any other way, with no known cause, is Degraded after the longest of the three.
	ShortageDelay time.Duration
	// NeedsPods makes zero replicas, or a DaemonSet that matches no node, an outage.
	NeedsPods bool

	// Delays override the policy's.
	Delays conditions.Delays

	// mappingErr is set if the operand is from a Mapping that lacks its version.
	mappingErr error
	// apply is nil unless Applied was called.
	apply *applyResult
}

func (o Operand) validate() error {
	switch {
	case o.mappingErr != nil:
		return o.mappingErr
	case o.Name == "":
		return errors.New("the operand has no Name")
	case o.Version == "" && !o.Unversioned:
		return errors.New("the operand has no Version; set Unversioned if it has none on purpose")
	case o.Unversioned && o.Version != "":
		return errors.New("the operand has both Version and Unversioned")
	case !o.hasProof() && o.WaitsFor == "":
		return errors.New("nothing shows that its workload was applied for this release: pass the result of your apply to Operand.Applied")
	case o.Image == "" && o.Container != "":
		return errors.New("the operand has a Container, but no Image")
	}
	for _, container := range slices.Sorted(maps.Keys(o.Images)) {
		if container == "" || o.Images[container] == "" {
			return fmt.Errorf("the operand's Images has the incomplete entry %q: %q", container, o.Images[container])
		}
	}
	if o.Tolerance != nil {
		if n, err := intstr.GetScaledValueFromIntOrPercent(o.Tolerance, 100, true); err != nil || n < 0 {
			return fmt.Errorf("the operand's Tolerance %q is neither a number of pods nor a percentage", o.Tolerance.String())
		}
	}
	return nil
}

// Failed is the report to give when the workload could not be read. It has the operand's Name, Role and Delays,
// so that an Optional operand's error, for one, does not hold the release. A nil error still gives a report
// with an error, since nothing has proven the version. The error of an apply goes to [Operand.Applied] instead.
func (o Operand) Failed(err error) conditions.Report {
	if err == nil {
		err = errors.New("the workload could not be read")
	}
	if o.mappingErr != nil && !errors.Is(err, o.mappingErr) { // the likely cause: a workload without an image is refused
		err = fmt.Errorf("%w; %w", o.mappingErr, err)
	}
	return o.reportAsIs(nil, err)
}

// report has the findings, and the versions if no finding holds them. Whatever holds them is Degraded in the end.
func (o Operand) report(findings ...conditions.Finding) conditions.Report {
	return o.reportAsIs(slices.Concat(findings, o.stuck(findings)), o.validate())
}

// stuck is the last resort, for a workload that is not as wanted for no known cause. One that is Progressing
// stalls, and one that is Paused may wait. But one that is only Unfinished, as with a change that its controller
// never observes, would stay green at a published release. So it gets a fault, unless it has one.
func (o Operand) stuck(findings []conditions.Finding) []conditions.Finding {
	i := slices.IndexFunc(findings, func(f conditions.Finding) bool { return f.Effect == conditions.Unfinished })
	if i < 0 {
		return nil
	}
	fault := findings[i]
	if slices.ContainsFunc(findings, func(f conditions.Finding) bool {
		isFault := f.Effect == conditions.Degraded || f.Effect == conditions.Unavailable
		return f.Subject == fault.Subject && isFault
	}) {
		return nil
	}
	fault.Effect, fault.Reason, fault.Delay, fault.NormalInRollout = conditions.Degraded, ReasonWorkloadStuck, o.patience(), true
	return []conditions.Finding{fault}
}

// defaultShortageDelay outlasts a node's drain and reboot.
const defaultShortageDelay = 30 * time.Minute

// patience is the delay of a fault that a drain or a reboot may cause too.
func (o Operand) patience() time.Duration {
	return max(defaultShortageDelay, o.ShortageDelay, o.Delays.Degraded)
}

// reportAsIs adds no fault but that of a failed apply. The error is a mistake in the operand, or what kept it from looking.
func (o Operand) reportAsIs(findings []conditions.Finding, err error) conditions.Report {
	findings = slices.Concat(findings, o.applyFailure())
	report := conditions.Report{Source: o.Name, Role: o.role(), Delays: o.Delays, Findings: findings, Err: err}
	// This asks without the role: an operand that lets the release go on has not proven its own version.
	if (conditions.Report{Findings: findings, Err: report.Err}).HoldsVersion() {
		return report
	}
	if !o.Unversioned {
		report.Versions = append(report.Versions, configv1.OperandVersion{Name: o.Name, Version: o.Version})
	}
	return report
}

// waiting is the finding of an operand whose turn has not come.
func (o Operand) waiting() conditions.Finding {
	return conditions.Finding{Effect: conditions.Paused, Reason: ReasonWaitingForTurn, Message: "waits for " + o.WaitsFor}
}

// waitingToExist reports an operand that waits, and has nothing that serves. In an install or upgrade it
// is just not created yet. At any other time it may have been deleted, so its outage shows in the end.
func (o Operand) waitingToExist(outage conditions.Finding) conditions.Report {
	outage.AfterStall, outage.NormalInRollout = true, false
	return o.report(o.waiting(), outage)
}

// whileStarting adapts the fault of a workload that may not have been created or started yet. An
// install or upgrade excuses that in an operand that holds it. An Optional one holds nothing, so its
// fault waits for the Stall delay instead, before its own delay starts.
func (o Operand) whileStarting(fault conditions.Finding) conditions.Finding {
	if o.role() != conditions.Optional {
		return fault
	}
	fault.AfterStall, fault.NormalInRollout, fault.Timing = true, false, conditions.TimingShared
	return fault
}

// withRemaining adds, if anything is left of a change, how much, how much is done, and the revision that it leads to.
func withRemaining(report conditions.Report, left, done int, revision func() string) conditions.Report {
	if left > 0 {
		report.Remaining, report.Completed, report.Revision = left, done, revision()
	}
	return report
}

// hash names a revision. Stored timers are compared with that name, so it must not change between releases.
func hash(s string) string {
	h := fnv.New64a()
	h.Write([]byte(s))
	return strconv.FormatUint(h.Sum64(), 16)
}
