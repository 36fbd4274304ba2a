package conditions

import (
	"cmp"
	"slices"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/steadystate/steadystate/internal/status"
	"github.com/steadystate/steadystate/internal/text"
	"github.com/steadystate/steadystate/internal/tracker"
)

// Version returns the "operator" version of a status, or "" if none is published.
func Version(status configv1.ClusterOperatorStatus) string {
	return operatorVersion(status.Versions)
}

func operatorVersion(versions []configv1.OperandVersion) string {
	return status.Version(versions, status.OperatorEntry)
}

// versionsByName takes the first entry of each name, as the cluster-version operator does.
func versionsByName(versions []configv1.OperandVersion) map[string]string {
	byName := make(map[string]string, len(versions))
	for _, v := range slices.Backward(versions) {
		byName[v.Name] = v.Version
	}
	return byName
}

// publication is what the status says is running.
type publication struct {
	versions []configv1.OperandVersion
	// published is the operator's entry in versions.
	published string
	// installed is whether the operator is Available, unless it has an outage.
	installed bool
	// held is whether a component keeps the versions as they were.
	held bool
}

// noRelease is what a resource without a release publishes, once it is available. It is never stored.
const noRelease = "none"

// pending reports whether the release is still to be published or, without one, the resource is yet to be available.
func (p publication) pending(release string) bool {
	if release == "" {
		return !p.installed
	}
	return p.published != release
}

// publish moves the versions together. If web has reached the new release and db has not, the
// status keeps both old versions, and the whole list moves once nothing holds it.
func publish(was *tracker.Previous, components []component, reported reportedVersions, p *Policy) publication {
	versions := reported.list
	held := slices.ContainsFunc(components, func(c component) bool { return c.HoldsVersion() })
	switch {
	case held:
		versions = slices.Clone(was.Status.Versions)
	case p.KeepVersions, slices.ContainsFunc(components, func(c component) bool { return c.Blind() || c.Work != tracker.Finished }):
		// An optional component cannot prove its versions, so entries that nobody proves may be its.
		versions = reported.proven(was.Status.Versions)
	}
	published := operatorVersion(versions)
	early := p.AvailableEarly && servesEarly(was, components)
	return publication{versions, published, published != "" || early, held}
}

// servesEarly reports whether an operator works before its install is done, as DNS does with one
// pod: it has been Available, or no essential component is blind, paused or has an outage.
func servesEarly(was *tracker.Previous, components []component) bool {
	if was.Condition(configv1.OperatorAvailable).Status == configv1.ConditionTrue {
		return true
	}
	return !slices.ContainsFunc(components, func(c component) bool {
		mayNotServe := c.Blind() || c.Paused || c.has(Unavailable)
		return c.Essential && mayNotServe
	})
}

// reportedVersions is the versions that the reports say are running.
type reportedVersions struct {
	release string
	// list has the operator first, then the operands by name.
	list []configv1.OperandVersion
	// doubtful are the names whose entries are incomplete or disagree.
	doubtful []string // sorted
}

// gatherVersions lists the versions of the reports and their parts. An Informational one disputes
// nothing: its entries count only where they are beyond doubt.
func gatherVersions(release string, reports []Report) reportedVersions {
	list := []configv1.OperandVersion{{Name: status.OperatorEntry, Version: release}}
	var informational []configv1.OperandVersion
	gather := func(r *Report, role Role) {
		for _, v := range r.Versions {
			v = configv1.OperandVersion{Name: text.Line(v.Name), Version: text.Line(v.Version)}
			if roleRules[role].ignored {
				informational = append(informational, v)
			} else {
				list = append(list, v)
			}
		}
	}
	for i := range reports {
		source := &reports[i]
		gather(source, source.Role)
		for j := range source.Parts {
			gather(&source.Parts[j], roleOfPart(source.Parts[j].Role, source.Role))
		}
	}

	reported := newReportedVersions(release, list)
	if len(informational) == 0 {
		return reported
	}
	all := newReportedVersions(release, slices.Concat(reported.list, informational))
	informational = slices.DeleteFunc(informational, func(v configv1.OperandVersion) bool { return all.isDoubtful(v.Name) })
	return newReportedVersions(release, slices.Concat(reported.list, informational))
}

func newReportedVersions(release string, list []configv1.OperandVersion) reportedVersions {
	slices.SortFunc(list, compareVersions)
	list = slices.Compact(list)

	var doubtful []string
	for i, v := range list {
		repeated := i > 0 && list[i-1].Name == v.Name
		if v.Name == "" || v.Version == "" || repeated {
			doubtful = append(doubtful, v.Name)
		}
	}
	slices.Sort(doubtful)
	return reportedVersions{release, list, doubtful}
}

func (r reportedVersions) isDoubtful(name string) bool {
	_, found := slices.BinarySearch(r.doubtful, name)
	return found
}

// doubts keeps a doubtful version from being published. If one source says that web is 7 and another
// says 8, both get findings that hold the version and make them Degraded.
func (r reportedVersions) doubts(report *Report) []Finding {
	var findings []Finding
	for _, v := range report.Versions {
		if r.isDoubtful(text.Line(v.Name)) {
			words := `the version entry "` + v.Name + `" = "` + v.Version + `" is incomplete or contradicts another`
			findings = append(findings,
				Finding{Effect: Unfinished, Reason: ReasonInvalidVersion, Message: words},
				Finding{Effect: Degraded, Reason: ReasonInvalidVersion, Message: words})
		}
	}
	return findings
}

// proven returns the entries that are not doubtful, with the old entries for all other names.
func (r reportedVersions) proven(old []configv1.OperandVersion) []configv1.OperandVersion {
	versions := versionsByName(old)
	for _, v := range r.list {
		if !r.isDoubtful(v.Name) {
			versions[v.Name] = v.Version
		}
	}
	versions[status.OperatorEntry] = r.release

	var list []configv1.OperandVersion
	for name, version := range versions {
		list = append(list, configv1.OperandVersion{Name: name, Version: version})
	}
	slices.SortFunc(list, compareVersions)
	return list
}

func compareVersions(a, b configv1.OperandVersion) int {
	switch {
	case a.Name == b.Name:
		return cmp.Compare(a.Version, b.Version)
	case a.Name == status.OperatorEntry:
		return -1
	case b.Name == status.OperatorEntry:
		return 1
	}
	return cmp.Compare(a.Name, b.Name)
}
