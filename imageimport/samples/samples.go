// Package samples decides what OpenShift's samples operator does and reports. That operator
// keeps a set of image streams and templates, the samples, as its Config resource asks.
//
// [Evaluate] takes the Config, the samples in the cluster and what only the operator knows. It
// returns the Config's next status, a report for the ClusterOperator, and the work to do next. The
// operator does that work, records it in [Input].Done, and evaluates again. Every function is pure.
//
// The Input lives in memory. After a restart the Config's status decides, and at worst some work is asked for again.
//
// # Writing
//
// While the samples are Managed, any object with a sample's name is overwritten unless it is skipped. A
// skipped sample is neither written nor waited for. [Write] lists:
//
//   - every sample after an install, a new samplesRegistry, a return to Managed or the repair of an invalid configuration;
//   - the samples that were added to a skip list or taken off it;
//   - after an upgrade, those with another release's annotation, and all templates if Input.Templates is nil;
//   - a sample that someone deleted, whose annotation or label was changed, or that is in Input.Edited.
//
// The label and the annotation are also read under the earlier prefixes
// samplesresource.operator.openshift.io and samplesoperator.config.openshift.io.
//
// # Removing
//
// The samples are removed when the state is Removed or the Config is being deleted. [Remove] lists only objects that have
// the managed label "true" and are not skipped. So an admin's own stream with a sample's name stays, and a sample that
// only an earlier release shipped goes. A removal runs once: read the objects for it from the server, not from a cache.
//
// Once they are removed, the operator is Available at the release with the reason CurrentlyRemoved, or
// Input.RemovedReason. While they are Unmanaged it is too, with CurrentlyUnmanaged.
//
// # Faults
//
// The first of these is Degraded at once, and the others after 2 minutes by default:
//
//   - InvalidConfiguration: an architecture is unknown or has changed while samples exist, or
//     Input.ConfigErr is set. Nothing is written, and the version is held.
//   - UnreadableContent: Input.ContentErr is set. Nothing is written, and the version is held.
//   - WriteFailed: Input.WorkErr is set, for a write or a removal. The work is asked for again.
//   - ImagePullCredentialsNeeded: Input.CredentialsMissing is set. The samples are written, and retries
//     import them once the credentials come.
//
// The order of architectures does not matter, and amd64 is x86_64. To change them, an admin sets
// Removed, edits them and sets Managed. There is no need to wait in between: the removal finishes first.
//
// # The Config's conditions
//
// Each is True in this case:
//
//   - SamplesExist: the samples were written and not removed. It is Unknown, with the error, while the
//     work fails or the content is unreadable.
//   - ImportCredentialsExist: Input.CredentialsMissing is false.
//   - ConfigurationValid: the configuration is usable, or the samples are not managed.
//   - ImageChangesInProgress: a write is due or imports are waited for. The reason lists the streams,
//     and the message says how much is to be written.
//   - RemovePending: a removal is due.
//   - MigrationInProgress: status.version is another release's.
//   - ImportImageErrorsExist: an import has failed. The reason lists the streams, and the message the errors.
//
// Names are sorted, and no time moves without a change. Store the status as it is: the next Evaluate
// reads some of its reasons and messages.
//
// # What the operator still does
//
//   - It creates the Config and its finalizer, and probes the registry at the first start.
//   - It loads the samples for the architecture, and puts samplesRegistry into their image names.
//   - It keeps the tags that a release has dropped when it updates a stream.
//   - It decides which errors to pass as WorkErr. A conflict only needs another reconcile.
//   - It checks the cluster's image configuration, and sees to Helm charts, metrics and alerts.
package samples

import (
	"cmp"
	"errors"
	"time"

	imagev1 "github.com/openshift/api/image/v1"
	samplesv1 "github.com/openshift/api/samples/v1"
	templatev1 "github.com/openshift/api/template/v1"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/imageimport"
)

// Input is everything that [Evaluate] needs. Config and Release are required.
type Input struct {
	Config  *samplesv1.Config
	Release string
	// Streams are those in the samples' namespace. Any outside the inventory are not waited for.
	Streams []imagev1.ImageStream
	// Templates are those in the samples' namespace. Only their metadata is read. Nil means that
	// the operator does not read them: no template is then repaired, and none is removed.
	Templates *templatev1.TemplateList
	// Inventory is what this release ships for the cluster's architecture. It may be empty.
	Inventory Inventory
	// Edited names the samples whose content the operator found to differ from what it ships.
	// They are written again unless they are skipped.
	Edited Inventory

	// Done is the last [Result].Work that this process completed. It is zero after a restart.
	Done Work
	// WorkErr is why the last attempt at the work failed. Set it back to nil when one succeeds.
	WorkErr error

	// ConfigErr is why the operator's own checks refuse the configuration, such as a registry that
	// the cluster blocks. Its text should tell an admin the way out.
	ConfigErr error
	// ContentErr is why the samples that this release ships could not be read, so that Inventory may
	// lack some. Nothing is then written, and the version is held.
	ContentErr error
	// CredentialsMissing is whether the samples' registry needs credentials that the cluster lacks.
	CredentialsMissing bool
	// RemovedReason says in one CamelCase word why the operator created the Config as Removed, such as
	// [ReasonRegistryUnreachable]. It is read at the first start, and when taking over a Config that other code left Removed:
	// give the ClusterOperator's reason then. It is kept in the Config's status until the state is no longer Removed.
	RemovedReason string

	// Imports sets the source's name ("samples" by default), the failure mode, the delays, the pace of retries and
	// any further streams to skip or want. The Config's skip list is added to it, and so are the inventory's streams
	// as they are, so that an admin can repair a sample by hand. Keep what became of the retries in its Retries.
	Imports imageimport.Source

	// observed is set by Observe: a stream without a version annotation is then not held against it.
	observed bool
}

// The reasons in [Result].Report, beside those of package imageimport.
const (
	ReasonWritingSamples             = "WritingSamples"
	ReasonRemovingSamples            = "RemovingSamples"
	ReasonCurrentlyRemoved           = "CurrentlyRemoved"
	ReasonCurrentlyUnmanaged         = "CurrentlyUnmanaged"
	ReasonInvalidConfiguration       = "InvalidConfiguration"
	ReasonImagePullCredentialsNeeded = "ImagePullCredentialsNeeded" //nolint:gosec // a reason, not a credential
	ReasonUnreadableContent          = "UnreadableContent"
	ReasonWriteFailed                = "WriteFailed"

	// ReasonRegistryUnreachable is the reason, in its own spelling, that OpenShift's samples operator
	// gives for starting as Removed when it cannot reach the samples' registry.
	ReasonRegistryUnreachable = "TermsBasedRegistryUnreacahable"
)

// Inventory names samples.
type Inventory struct {
	Streams, Templates []string
}

// Result is the outcome of [Evaluate].
type Result struct {
	// Status is the Config's next status, with all seven conditions.
	Status samplesv1.ConfigStatus
	// Report is for conditions.Policy.Evaluate or a reporter.
	Report conditions.Report
	// Work is what the operator should do now.
	Work Work
	// Imports is the source that judged the streams, and Streams are those that it judged: none
	// unless the samples are managed. Use the two for Tags and SendRetries.
	Imports imageimport.Source
	Streams []imagev1.ImageStream
	// UnusedSkips are entries of the skip lists that name no sample, sorted. They are usually typos.
	UnusedSkips []string
	// RemovedReason is [Input].RemovedReason for as long as it holds, also after a restart.
	RemovedReason string
}

// Evaluate decides the next step. It changes none of its input, and fed its own status it
// changes nothing. Without a Config or a release, the report has an error and there is no work.
//
// Removal never waits for an import, and neither does a change of configuration. An unknown management state counts as Managed.
func Evaluate(in Input, now time.Time) Result {
	in.Imports.Name = cmp.Or(in.Imports.Name, "samples")
	in.Imports.Skip = bareNames(in.Imports.Skip)
	if in.Config == nil || in.Release == "" {
		result := Result{Imports: in.Imports, Report: in.emptyReport()}
		result.Report.Err = errors.New("the samples need a Config and a release")
		if in.Config != nil {
			result.Status = *in.Config.Status.DeepCopy()
		}
		return result
	}

	f := newSnapshot(in, now)
	next := f.withWorkError(f.decide())
	return Result{
		Status: f.nextStatus(next), Report: next.report, Work: next.work, Imports: next.imports, Streams: next.streams,
		UnusedSkips: f.unusedSkips(), RemovedReason: next.removedReason,
	}
}

// emptyReport has the imports' name and delays.
func (in Input) emptyReport() conditions.Report {
	return imageimport.Source{Name: in.Imports.Name, Delays: in.Imports.Delays, Wanted: []imagev1.ImageStream{}}.Report(nil)
}
