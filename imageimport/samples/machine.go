package samples

import (
	"slices"
	"strings"
	"time"

	operatorv1 "github.com/openshift/api/operator/v1"
	samplesv1 "github.com/openshift/api/samples/v1"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/imageimport"
)

// machine is the working state of one call of Evaluate.
type machine struct {
	in Input // with its inventory sorted
	Result
	now time.Time

	exist    bool   // samples have been written and not removed
	writeDue bool   // they are not those of this release and configuration
	invalid  string // why the configuration cannot be used
	pending  []string
	failures []imageimport.Tag
}

// takeInDone brings the status up to date with the work that the operator has completed.
func (m *machine) takeInDone() {
	switch done := m.in.Done; done.Action {
	case Write:
		m.exist = true
		m.Status.SamplesRegistry = done.Spec.SamplesRegistry
		m.Status.SkippedImagestreams = sortedSet(done.Spec.SkippedImagestreams)
		m.Status.SkippedTemplates = sortedSet(done.Spec.SkippedTemplates)
		if len(done.Spec.Architectures) > 0 {
			m.Status.Architectures = slices.Clone(done.Spec.Architectures)
		}
	case Remove:
	default:
		m.exist = m.was(samplesv1.SamplesExist) && m.Status.ManagementState != operatorv1.Removed
	}
}

func (m *machine) remove() {
	removedNow := m.in.Done.Action == Remove && m.in.Done.Generation == m.in.Config.Generation
	if removedNow || m.Status.ManagementState == operatorv1.Removed && !m.exist {
		m.rest(operatorv1.Removed, "CurrentlyRemoved", "the samples are removed")
		return
	}
	m.Work = m.work(Remove)
	m.add(conditions.Finding{Effect: conditions.Progressing, Reason: "RemovingSamples", Message: "removing the samples"})
}

// rest is a state with nothing to manage, which is healthy at any release.
func (m *machine) rest(state operatorv1.ManagementState, reason, message string) {
	m.Status.ManagementState = state
	m.add(conditions.Finding{Effect: conditions.Note, Reason: reason, Message: message})
}

func (m *machine) manage() {
	m.writeDue = m.needsWrite()
	m.Status.ManagementState = operatorv1.Managed
	outdated := m.judgeImports()

	if m.in.CredentialsMissing {
		m.add(conditions.Finding{
			Effect: conditions.Degraded, Reason: "ImagePullCredentialsNeeded", Since: m.falseSince(samplesv1.ImportCredentialsExist),
			Message: "the samples' registry needs credentials: add them to the pull secret openshift-config/pull-secret, " +
				"set samplesRegistry to a mirror, or set managementState to Removed",
		})
	}
	if m.invalid = m.validate(); m.invalid != "" {
		const reason = "InvalidConfiguration"
		m.writeDue = false
		m.add(conditions.Finding{Effect: conditions.Degraded, Reason: reason, Message: m.invalid, Since: m.falseSince(samplesv1.ConfigurationValid)})
		m.add(conditions.Finding{Effect: conditions.Unfinished, Reason: reason, Message: "the configuration is invalid"})
		return
	}
	if m.writeDue {
		m.add(conditions.Finding{Effect: conditions.Progressing, Reason: "WritingSamples", Message: "writing the samples"})
	}
	if m.writeDue || outdated || m.mislabelled() {
		m.Work = m.work(Write)
	}
}

// needsWrite reports whether the samples may not be those of this release and configuration.
// Templates leave no evidence, so a new process goes by the status: ImageChangesInProgress is
// True from when a write is due until its imports end, and writing twice does no harm.
func (m *machine) needsWrite() bool {
	spec, status := &m.in.Config.Spec, &m.Status
	switch {
	case !m.exist, spec.SamplesRegistry != status.SamplesRegistry,
		!slices.Equal(sortedSet(spec.SkippedImagestreams), sortedSet(status.SkippedImagestreams)),
		!slices.Equal(sortedSet(spec.SkippedTemplates), sortedSet(status.SkippedTemplates)):
		return true
	case m.in.Done.Action == Write:
		return m.in.Done.Generation != m.in.Config.Generation
	}
	return status.ManagementState != operatorv1.Managed || status.Version != m.in.Release ||
		m.was(samplesv1.ImageChangesInProgress) || m.was(samplesv1.RemovePending) || findCondition(*status, samplesv1.ConfigurationValid).Status == no
}

// judgeImports reports on the inventory's streams, and returns whether any is absent or of another release.
func (m *machine) judgeImports() (outdated bool) {
	source := &m.Imports
	source.Expect = sortedSet(slices.Concat(source.Expect, m.in.Inventory.Streams))
	source.Skip = slices.Concat(source.Skip, slices.DeleteFunc(slices.Clone(m.in.Config.Spec.SkippedImagestreams), func(name string) bool {
		return strings.Contains(name, ":") // the Config skips whole streams only
	}))
	var stale []conditions.Finding
	present := map[string]bool{}
	inventory, skipped := m.in.Inventory.Streams, sortedSet(source.Skip)
	for i := range m.in.Streams {
		stream := &m.in.Streams[i]
		if !contains(source.Expect, stream.Name) {
			continue
		}
		m.Streams, present[stream.Name] = append(m.Streams, *stream), true
		version, annotated := lookUp(stream.Annotations, "version")
		if version != m.in.Release && (annotated || !m.in.observed) && contains(inventory, stream.Name) && !contains(skipped, stream.Name) {
			m.pending, outdated = append(m.pending, stream.Name), true
			stale = append(stale, conditions.Finding{
				Effect: conditions.Progressing, Reason: "WritingSamples", Message: "not updated for this release yet",
				Subject: imageimport.Tag{Namespace: stream.Namespace, Stream: stream.Name}.String(),
			})
		}
	}
	m.Report = source.Report(m.Streams)
	m.Report.Findings = append(m.Report.Findings, stale...)

	for _, tag := range source.Tags(m.Streams) {
		switch {
		case tag.State == imageimport.Pending:
			m.pending = append(m.pending, tag.Stream)
		case tag.State == imageimport.Failed && tag.AliasOf == "":
			m.failures = append(m.failures, tag)
		}
	}
	return outdated || slices.ContainsFunc(inventory, func(name string) bool { return !present[name] && !contains(skipped, name) })
}

func (m *machine) add(f conditions.Finding) { m.Report.Findings = append(m.Report.Findings, f) }

func sortedSet(names []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

func contains(sorted []string, name string) bool {
	_, found := slices.BinarySearch(sorted, name)
	return found
}
