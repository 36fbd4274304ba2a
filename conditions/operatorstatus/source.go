package operatorstatus

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/internal/status"
	"github.com/steadystate/steadystate/versioning"
)

// The reasons that a [Source] gives by itself. They stay the same in every release.
// All others are Prefix_Reason, from the resource's conditions.
const (
	// ReasonNoData is on Available=False while no condition's type ends in Available, and on
	// EvaluationConditionsDetected=Unknown while none ends in that.
	ReasonNoData = "NoData"
	// ReasonAwaitingVersion is on Progressing=True while only an operand's version or workload holds the release.
	ReasonAwaitingVersion = "AwaitingVersion"
	// ReasonUnmanaged is on Available=True and Upgradeable=False while the resource is Unmanaged, on
	// Progressing=True if that holds a release, and on Degraded=True after 45 minutes.
	ReasonUnmanaged = "Unmanaged"
)

// sourceName is stored in the timers.
const sourceName = "operator-resource"

// installTimeout is how long an install may take without being Degraded. Healthy ones have taken 26 minutes.
const installTimeout = 45 * time.Minute

// DefaultInertia is library-go's 2 minutes, but for two conditions that are True in every reboot of a node.
// FooDeploymentDegraded gets the 30 minutes of WithStatusControllerPdbCompatibleHighInertia, and NodeControllerDegraded gets 10.
func DefaultInertia(c operatorv1.OperatorCondition) time.Duration {
	switch {
	case strings.HasSuffix(c.Type, "DeploymentDegraded"):
		return 30 * time.Minute
	case c.Type == "NodeControllerDegraded":
		return 10 * time.Minute
	}
	return 2 * time.Minute
}

// Source reads the conditions that library-go's controllers write to an operator resource.
//
// It is a part of package librarygo, which adds the proof that a release is running. The conditions are none: as an
// upgrade starts they are still the old release's. The proof is in Workloads, or in an entry of Operands that is set only
// after the new pods run.
type Source struct {
	// Workloads are what package versioning says of the operator's workloads now, so set them anew
	// before each call of [Source.Report]. The release is held until they run it, and a rollout that
	// advances does not stall. Their faults count for nothing, since the operator's controllers report
	// those. Their versions are published, but for names that the map of versions has.
	Workloads []conditions.Report
	// Operands are entries that the map of versions must have, with these values, before the release
	// is published. An empty Operands waits only for the entry "operator". An old "operator" entry
	// holds the release even if it is not listed, but then with the reason InvalidVersion.
	Operands map[string]string
	// MayBeAbsent names those of Workloads and Operands that some clusters do not run, such as oauth-openshift on a cluster with
	// external OIDC. Where it is absent, the release does not wait for it. That also goes for one that is still to be created.
	//
	// It counts as absent if its workload does not exist. Without a workload, it does if the map of
	// versions lacks it, which that map also does just after a start. So give it a workload.
	MayBeAbsent []string
	// Inertia says how long FooDegraded=True must last before the operator is Degraded. It is also asked
	// about a condition that is Unknown, such as FooAvailable. Zero is at once. If Inertia is nil, it is
	// [DefaultInertia], whatever the policy's Degraded delay is. The Inertia method of library-go's
	// InertiaConfig fits. [conditions.Never] means that the condition never makes it Degraded.
	Inertia func(operatorv1.OperatorCondition) time.Duration
	// Adjust, if set, says how one condition counts. It is called for each, healthy or not, whose type ends in one of the four.
	// part is the condition's part of the report, still without findings. Set its Role, its Delays, or its progress: Remaining,
	// Completed and Revision. Delays.Degraded replaces Inertia, and Delays.Unavailable is the inertia of a FooAvailable.
	Adjust func(c operatorv1.OperatorCondition, part *conditions.Report)
}

// Policy declares the source, under the name "operator-resource", with the settings that such an operator expects:
// Available does not wait for the end of the install, a change may take 45 minutes, and a stored version is never removed.
//
// Delays.Degraded is only for a resource that cannot be read; FooDegraded goes by [Source].Inertia. The
// 45 minutes before an outage is Degraded are fixed.
func (Source) Policy(release string) conditions.Policy {
	return conditions.Policy{
		Release: release, Sources: []string{sourceName},
		Delays: conditions.Delays{Stall: installTimeout}, AvailableEarly: true, KeepVersions: true,
	}
}

// Report says what the resource shows, with a part for each condition that has something to say.
// spec and status are from library-go's GetOperatorState, and versions is from its GetVersions.
// An operator that keeps no versions leaves Operands empty and passes nil.
//
//	FooAvailable=False      Available=False after the policy's delay, and Degraded after 45 minutes
//	FooDegraded=True        Degraded=True after its inertia
//	FooProgressing=True     Progressing=True, and the release is held
//	FooUpgradeable=False    Upgradeable=False
//
// The reason is Foo_Reason, and a fault's delay counts from its lastTransitionTime. A healthy condition's message is shown on
// the condition that its type ends in. FooEvaluationConditionsDetected is united as library-go does it. Other types count for
// nothing. EncryptionMigrationControllerProgressing is Optional: re-encrypting takes hours, and is no part of an upgrade.
//
// Unknown means that the controller could not look: that condition's earlier fault stays, it holds
// the version, and it is Degraded after its inertia. FooUpgradeable=Unknown counts for nothing.
//
// While the resource is Unmanaged, its conditions are stale and are not read. Faults that are shown stay, Upgradeable is False,
// and no release is published. Available keeps its status. Nobody can vouch for that, so Degraded follows after 45 minutes.
//
// While it is Removed, no operand is meant to run, and controllers leave their conditions behind. Only the
// entry "operator" is awaited then. FooAvailable is Informational, and all others are Optional.
// An operator that ignores Unmanaged and Removed passes a nil spec.
//
// A nil status means that the resource could not be read, which is Degraded if it lasts.
func (s Source) Report(spec *operatorv1.OperatorSpec, status *operatorv1.OperatorStatus, versions map[string]string) conditions.Report {
	if status == nil {
		return conditions.Report{Source: sourceName, Err: errors.New("it is missing or could not be read; see the operator's log")}
	}
	var state operatorv1.ManagementState
	if spec != nil {
		state = spec.ManagementState
	}
	if state == operatorv1.Unmanaged {
		return unmanaged()
	}
	removed := state == operatorv1.Removed

	proof := s.prove(versions, removed)
	parts, awaited := s.parts(status.Conditions, proof.rollout, removed), proof.awaited
	var outage []conditions.Finding
	if !removed {
		outage = missingAvailable(status.Conditions)
	}
	if change, found := firstChange(parts); found {
		// The change holds the release too, and its reason is the one to show.
		parts, awaited = awaitingChange(parts, change), nil
	}
	return withProgress(conditions.Report{
		Source: sourceName,
		// The parts inherit this. It is left to delay outages, since each fault brings its inertia.
		// A fault with the policy's delay instead would skip it when another prefix's fault ends.
		Delays:     conditions.Delays{Degraded: installTimeout},
		Findings:   append(awaited, outage...),
		Versions:   proof.versions,
		Conditions: unionEvaluations(status.Conditions),

		Parts: parts, OmitsHealthyParts: true,
	}, proof.rollout)
}

// unmanaged makes the source blind, which keeps what was last seen. An admin chose it, so it is no fault at first.
func unmanaged() conditions.Report {
	const words = "managementState is Unmanaged, so nothing is checked or upgraded; set it to Managed"
	return conditions.Report{
		Source: sourceName, Err: errors.New(words), Delays: conditions.Delays{Degraded: conditions.Never},
		Findings: []conditions.Finding{
			{Effect: conditions.Unfinished, Reason: ReasonUnmanaged, Message: words},
			{Effect: conditions.NotUpgradeable, Reason: ReasonUnmanaged, Message: words},
			{Effect: conditions.Note, On: configv1.OperatorAvailable, Reason: ReasonUnmanaged, Message: words},
			{Effect: conditions.Degraded, Delay: installTimeout, Reason: ReasonUnmanaged, Message: words},
		},
	}
}

// proof is what the versions and the workloads say of the release.
// Its lists are sorted, so that the same map gives the same report.
type proof struct {
	// versions are the entries to publish.
	versions []configv1.OperandVersion
	// awaited has a finding for each entry or workload that holds the release.
	awaited []conditions.Finding
	// rollout is that of the first workload that holds the release and knows how far it has come.
	rollout progress
}

// progress is the fields of a report that say how far a change has come.
type progress struct {
	remaining, done int
	revision        string
}

func withProgress(r conditions.Report, p progress) conditions.Report {
	r.Remaining, r.Completed, r.Revision = p.remaining, p.done, p.revision
	return r
}

func (s Source) prove(versions map[string]string, removed bool) proof {
	expected := func(name string) bool {
		return name == status.OperatorEntry || !removed && !s.absent(name, versions)
	}
	p := proof{versions: make([]configv1.OperandVersion, 0, len(versions))}
	for name, version := range versions {
		if s.proves(name, version) {
			p.versions = append(p.versions, configv1.OperandVersion{Name: name, Version: version})
		}
	}
	for name, want := range s.Operands {
		if expected(name) && !s.proves(name, versions[name]) {
			p.awaited = append(p.awaited, awaiting(name, fmt.Sprintf("waiting for version %q", want)))
		}
	}
	if len(s.Operands) == 0 && versions != nil && versions[status.OperatorEntry] == "" {
		p.awaited = append(p.awaited, awaiting(status.OperatorEntry, "waiting for its version to be set"))
	}
	for _, w := range s.Workloads {
		if expected(w.Source) {
			p = p.withWorkload(w, versions)
		}
	}
	slices.SortStableFunc(p.awaited, func(a, b conditions.Finding) int { return cmp.Compare(a.Subject, b.Subject) })
	slices.SortStableFunc(p.versions, func(a, b configv1.OperandVersion) int { return cmp.Compare(a.Name, b.Name) })
	return p
}

func (p proof) withWorkload(w conditions.Report, versions map[string]string) proof {
	for _, v := range w.Versions {
		if versions[v.Name] == "" {
			p.versions = append(p.versions, v)
		}
	}
	if w.HoldsVersion() {
		p.awaited = append(p.awaited, awaitingWorkload(w))
		p.rollout = cmp.Or(p.rollout, progress{w.Remaining, w.Completed, w.Revision})
	}
	return p
}

// awaitingWorkload keeps the words of what holds the release, and the time that old pods may take to end.
func awaitingWorkload(w conditions.Report) conditions.Finding {
	if w.Err != nil {
		return awaiting(w.Source, "could not be checked: "+w.Err.Error())
	}
	awaited := awaiting(w.Source, "waiting for it to run this release")
	i := slices.IndexFunc(w.Findings, func(f conditions.Finding) bool {
		return conditions.Report{Findings: []conditions.Finding{f}}.HoldsVersion()
	})
	if i >= 0 {
		awaited.Message, awaited.Remedy, awaited.Grace = w.Findings[i].Message, w.Findings[i].Remedy, w.Findings[i].Grace
	}
	return awaited
}

// absent reports whether an operand may be absent, and is. Its workload tells, if it has one: the map
// lacks every entry after a start.
func (s Source) absent(name string, versions map[string]string) bool {
	if !slices.Contains(s.MayBeAbsent, name) {
		return false
	}
	i := slices.IndexFunc(s.Workloads, func(w conditions.Report) bool { return w.Source == name })
	if i < 0 {
		return versions[name] == ""
	}
	return slices.ContainsFunc(s.Workloads[i].Findings, func(f conditions.Finding) bool { return f.Reason == versioning.ReasonWorkloadAbsent })
}

// proves reports whether an entry is complete, and has the wanted value if there is one.
func (s Source) proves(name, version string) bool {
	want, listed := s.Operands[name]
	return name != "" && version != "" && (!listed || version == want)
}

func awaiting(name, words string) conditions.Finding {
	return conditions.Finding{Effect: conditions.Unfinished, Subject: name, Reason: ReasonAwaitingVersion, Message: words}
}
