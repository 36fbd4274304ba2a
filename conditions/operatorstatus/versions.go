package operatorstatus

import (
	"cmp"
	"fmt"
	"slices"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/internal/status"
	"github.com/steadystate/steadystate/versioning"
)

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
