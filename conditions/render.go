package conditions

import (
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/steadystate/steadystate/internal/message"
	"github.com/steadystate/steadystate/internal/status"
	"github.com/steadystate/steadystate/internal/text"
	"github.com/steadystate/steadystate/internal/timer"
	"github.com/steadystate/steadystate/internal/tracker"
)

// The reasons that the library gives by itself. They stay the same in every release, so alerts
// and CI exceptions can match them. All other reasons come from findings.
const (
	// ReasonAsExpected is on any healthy condition.
	ReasonAsExpected = "AsExpected"
	// ReasonInstalling is on Available=False until the first release is published.
	ReasonInstalling = "Installing"
	// ReasonAwaitingSources is on Progressing=True while only blind sources hold the release.
	ReasonAwaitingSources = "AwaitingSources"
	// ReasonProgressStalled is on Degraded=True when a change has made no progress for too long.
	ReasonProgressStalled = "ProgressStalled"
	// ReasonSourceAbsent is on Degraded=True when a declared source has not reported for too long.
	ReasonSourceAbsent = "SourceAbsent"
	// ReasonSourceError is on Degraded=True when a source's error has lasted.
	ReasonSourceError = "SourceError"
	// ReasonInvalidVersion is on Progressing and Degraded when a version entry is empty or disputed.
	ReasonInvalidVersion = "InvalidVersion"
	// ReasonLimitExceeded is on Degraded=True when the reports are more than a status can hold.
	ReasonLimitExceeded = "LimitExceeded"
	// ReasonGenerationNotSeen is on Ready=False while a source has yet to see a resource's new generation.
	ReasonGenerationNotSeen = "GenerationNotSeen"
	// ReasonDeleting is on Ready=False and Progressing=True while a resource is being deleted.
	ReasonDeleting = "Deleting"
)

// renderer puts an evaluation into words. It only reads.
type renderer struct {
	*evaluation
	// namedBlind are the components whose absence or error is shown.
	namedBlind map[timer.Owner]bool
}

func newRenderer(e *evaluation) *renderer {
	return &renderer{e, namedBlind(e.components)}
}

// render returns the four conditions, without their times. Each is always there, with a reason
// and a message. None turns Unknown, which OpenShift reads as broken.
func (r *renderer) render() [4]condition {
	return [4]condition{r.flagPlaceholder(r.available()), r.progressing(), r.degraded(), r.upgradeable()}
}

// flagPlaceholder adds a warning to Available if the release is the placeholder that OpenShift's
// tooling should have replaced. It is published all the same, since development builds use it.
func (r *renderer) flagPlaceholder(c condition) condition {
	const warning = " (0.0.1-snapshot is a build placeholder, which no cluster waits for)"
	if status.IsPlaceholder(r.Release) && !strings.HasSuffix(c.Message, warning) {
		c.Message = text.Cut(c.Message, messageLimit-len(warning)) + warning
	}
	return c
}

// available is False until the first release is published. After that it is False only for an
// outage that has lasted, and returns as soon as the outage ends.
func (r *renderer) available() condition {
	c := condition{Type: configv1.OperatorAvailable, Status: configv1.ConditionFalse}
	switch {
	case r.turned(c.Type):
		return r.unhealthy(c)
	case r.deleting && r.Previous.Unhealthy(c.Type): // a finalizer that ends an outage by removing the workload has mended nothing
		return saying(c, ReasonDeleting, "It is being deleted")
	case r.staysUnknown(c.Type, r.mayBeDown):
		return r.unknown(c)
	case !r.installed && r.Release == "":
		return r.unfinished(c)
	case !r.installed:
		return saying(c, ReasonInstalling, "Version "+message.Name(r.Release)+" is not installed yet")
	}
	c.Status = configv1.ConditionTrue
	if r.published == "" && r.Release != "" {
		return r.healthy(c, "Available while version "+message.Name(r.Release)+" is being installed")
	}
	return r.healthy(c, r.atVersion("Available"))
}

func (r *renderer) degraded() condition {
	c := condition{Type: configv1.OperatorDegraded, Status: configv1.ConditionTrue}
	if r.turned(c.Type) {
		c = r.unhealthy(c)
		if c.Reason == ReasonProgressStalled {
			c.Reason = r.reasonOfStall()
		}
		return c
	}
	if r.staysUnknown(c.Type, func(comp component) bool { return comp.Blind() && !comp.ignored }) {
		return r.unknown(c)
	}
	c.Status = configv1.ConditionFalse
	return r.healthy(c, "No lasting fault")
}

// staysUnknown keeps a condition that other code left Unknown, while a component leaves it in doubt. Unknown is no fault,
// so False would be a false alarm. And nobody has seen that all is well.
func (r *renderer) staysUnknown(typ conditionType, inDoubt func(component) bool) bool {
	return r.Previous.Condition(typ).Status == configv1.ConditionUnknown && slices.ContainsFunc(r.components, inDoubt)
}

func (r *renderer) unknown(c condition) condition {
	c.Status = configv1.ConditionUnknown
	kept, worded := r.keptWording(c)
	if worded {
		return kept
	}
	return saying(c, ReasonAwaitingSources, "Not known yet")
}

// mayBeDown reports whether an essential component is blind, or has an outage that waits for its delay.
func (r *renderer) mayBeDown(comp component) bool {
	outageWaits := r.installed && comp.has(Unavailable)
	inDoubt := comp.Blind() || outageWaits
	return comp.Essential && inDoubt
}

// unfinished words a condition from what holds the version.
func (r *renderer) unfinished(c condition) condition {
	var causes []message.Cause
	for _, comp := range r.components {
		switch {
		case !comp.HoldsVersion(), comp.unreached:
		case comp.Work != tracker.Finished:
			causes = append(causes, comp.ranked(comp.Awaited)...)
		default:
			causes = append(causes, comp.remark(ReasonAwaitingSources, "not seen to finish"))
		}
	}
	return r.describing(c, causes)
}

// ranked returns what the component is waiting for, with its claim to the reason. Work that moves says most: while the
// nodes roll out and the controller waits its turn, the reason is RollingOut. Next comes a pause, which says what to do.
func (c component) ranked(causes []message.Cause) []message.Cause {
	rank := message.Usual
	switch {
	case c.Paused:
		rank = message.Pause
	case slices.ContainsFunc(c.waits, tracker.Wait.InChange):
		rank = message.Change
	}
	causes = slices.Clone(causes)
	for i := range causes {
		causes[i].Rank = rank
	}
	return causes
}

// information returns what the Informational components report. A resource's owner has no operator
// log to read, so there every error shows at once too.
func (r *renderer) information() []message.Cause {
	var causes []message.Cause
	for _, comp := range r.components {
		for _, f := range comp.findings {
			if comp.ignored && f.Effect != Note && f.Timing != TimingCumulative {
				causes = append(causes, f.cause())
			}
		}
		errorShows := comp.ignored || r.kind == resourceKind
		if comp.Failed && errorShows {
			causes = append(causes, comp.failure())
		}
	}
	return causes
}

func (r *renderer) upgradeable() condition {
	if r.turned(configv1.OperatorUpgradeable) {
		return r.unhealthy(condition{Type: configv1.OperatorUpgradeable, Status: configv1.ConditionFalse})
	}
	return r.healthy(condition{Type: configv1.OperatorUpgradeable, Status: configv1.ConditionTrue}, "Nothing blocks an upgrade")
}

// progressing is True while the release is not published. A Progressing finding also turns it True,
// and it then stays so until that component no longer holds the version.
func (r *renderer) progressing() condition {
	c := condition{Type: configv1.OperatorProgressing, Status: configv1.ConditionTrue}
	causes, pauses, failing := r.changes()
	moving := len(causes) > 0 || len(pauses) > 0
	if !moving && !r.Pending {
		c.Status = configv1.ConditionFalse
		return r.healthy(c, r.atVersion("Settled"))
	}
	kept, worded := r.keptWording(c)
	activity, previous := r.activity(failing), r.Previous.Reason(c.Type)
	switch {
	case !moving:
		return saying(c, ReasonAwaitingSources, r.awaitingSources(c, activity))
	case r.deleting:
		return saying(c, ReasonDeleting, message.Short("It is being deleted: "+message.Brief(whatDeletionAwaits(slices.Concat(causes, pauses)))))
	case worded && r.nothingNew(c.Type) && !r.ReleaseChanged():
		return kept
	case len(pauses) == 0:
		return saying(c, message.Reason(causes, previous), message.Short(activity+message.Brief(causes)))
	}
	// A pause tells the admin what to do, so it comes first and in whole.
	words := activity + oneLine(pauses, messageLimit-len(activity))
	if len(causes) > 0 {
		words += "; " + message.Short(message.Brief(causes))
	}
	return saying(c, message.Reason(slices.Concat(causes, pauses), previous), text.Cut(words, messageLimit))
}

// oneLine describes the causes in whole, as far as the limit allows.
func oneLine(causes []message.Cause, limit int) string {
	return text.Cut(strings.ReplaceAll(message.Describe(causes, limit), "\n", "; "), limit)
}

// awaitingSources names the blind components that hold a release. What was named stays so over a restart.
func (r *renderer) awaitingSources(c condition, activity string) string {
	holdsByPart := map[timer.Owner]bool{}
	for _, comp := range r.components {
		if comp.SourceBlind && comp.HoldsVersion() {
			holdsByPart[timer.Owner{Source: comp.Owner.Source}] = true
		}
	}
	var failed []message.Cause
	var absent []string
	for _, comp := range r.components {
		holds := comp.HoldsVersion() || holdsByPart[comp.Owner]
		if comp.Failed && holds {
			failed = append(failed, comp.failure())
		}
		if comp.Absent {
			absent = append(absent, comp.Name)
		}
	}
	slices.Sort(absent)
	if len(failed) > 0 {
		return message.Short(activity + message.Brief(failed))
	}
	kept, ok := r.keptWording(c)
	nothingToAdd := r.noReports || r.anyUnseenError()
	if ok && kept.Reason == ReasonAwaitingSources && strings.HasPrefix(kept.Message, activity) && nothingToAdd {
		return kept.Message
	}
	return message.Short(activity + "waiting for " + text.List(absent, 3) + " to report")
}

// anyUnseenError reports whether a component had an error when it was last seen, and is absent now.
func (r *renderer) anyUnseenError() bool {
	return r.anyWait(func(w tracker.Wait) bool {
		return w.Kind == timer.Error && w.Frozen() != timer.Running && w.Cleared().IsZero()
	})
}

func (r *renderer) anyWait(is func(tracker.Wait) bool) bool {
	return slices.ContainsFunc(r.components, func(comp component) bool { return slices.ContainsFunc(comp.waits, is) })
}

// atVersion ends a message with the published version, unless there is none or it is only assumed.
func (r *renderer) atVersion(start string) string {
	if !r.knowsVersion() {
		return start
	}
	return start + " at version " + message.Name(r.published)
}

// changes returns what keeps Progressing True, with the pauses apart, and whether one of those components is Degraded too.
func (r *renderer) changes() (causes, pauses []message.Cause, failing bool) {
	for _, comp := range r.components {
		for _, w := range comp.waits {
			if w.Kind != timer.Progress {
				continue
			}
			switch {
			case comp.Paused && len(w.Causes) > 0:
				pauses = append(pauses, comp.ranked(w.Causes)...)
			case len(w.Causes) > 0:
				causes = append(causes, comp.ranked(w.Causes)...)
			case !r.deleting:
				causes = append(causes, comp.remark(r.Previous.Reason(configv1.OperatorProgressing), "not seen to finish"))
			}
			failing = failing || comp.waits.Turned(configv1.OperatorDegraded)
		}
	}
	return causes, pauses, failing
}

// activity is how the Progressing message begins.
func (r *renderer) activity(failing bool) string {
	if r.Release == "" || r.deleting {
		return ""
	}
	doing, failed := "Updating to ", "Error updating to "
	switch r.published {
	case "":
		doing, failed = "Installing ", "Error installing "
	case r.Release:
		doing, failed = "Applying a change at ", "Error applying a change at "
	}
	if failing {
		doing = failed
	}
	return doing + message.Name(r.Release) + ": "
}

// healthy words a healthy condition from the notes, or else with the given message. While a
// component is briefly out of sight its notes are too, so the wording stays.
func (r *renderer) healthy(c condition, otherwise string) condition {
	hides := func(comp component) bool { return comp.blindForNow() && !r.overdue(comp) }
	errorsShow := r.kind == resourceKind && c.Type == configv1.OperatorDegraded
	if !errorsShow && slices.ContainsFunc(r.components, hides) {
		if kept, worded := r.keptWording(c); worded {
			return kept
		}
	}
	c = saying(c, ReasonAsExpected, otherwise)
	if notes := r.notes(c.Type); len(notes) > 0 {
		c = r.describing(c, notes)
	}
	if c.Type != configv1.OperatorDegraded {
		return c
	}
	if information := r.information(); len(information) > 0 {
		start := text.Cut(c.Message, messageLimit/2) + "\nFor information: "
		c.Message = start + message.Describe(information, messageLimit-len(start))
	}
	return c
}

func (r *renderer) notes(typ conditionType) []message.Cause {
	var notes []message.Cause
	for _, comp := range r.components {
		for _, f := range comp.findings {
			byDefault := f.On == "" && typ != configv1.OperatorUpgradeable
			shown := f.On == typ || byDefault
			if f.Effect == Note && shown {
				notes = append(notes, f.cause())
			}
		}
	}
	return notes
}

// unhealthy words a condition from the waits that turn it.
func (r *renderer) unhealthy(c condition) condition {
	if r.nothingNew(c.Type) {
		if kept, ok := r.keptWording(c); ok {
			return kept
		}
	}
	causes := make([]message.Cause, 0, len(r.components))
	for _, comp := range r.components {
		for _, w := range comp.waits {
			if w.Turned(c.Type) {
				causes = append(causes, complaints(comp, w)...)
			}
		}
	}
	return r.describing(c, causes)
}

// latenesses explain the timers that fire on causes which would be harmless by themselves.
var latenesses = map[timer.Kind]string{
	timer.Progress: " has not finished in the time allowed",
	timer.Unwell:   " has had faults and changes in turn for too long",
}

// complaints returns what there is to say about a wait that has fired.
func complaints(comp component, w tracker.Wait) []message.Cause {
	reason := shownReason(w)
	if stateOf(w) != StateShown {
		cause := comp.remark(reason, "last seen with "+reason+", and not yet known to have recovered")
		cause.Rank = rememberedRank(comp, w)
		return []message.Cause{cause}
	}
	lateness, isLate := latenesses[w.Kind]
	causes := make([]message.Cause, len(w.Causes))
	for i, c := range w.Causes {
		if isLate {
			c.Reason, c.Rank, c.Message = reason, message.Stall, c.Message+" ("+comp.Name+lateness+")"
		}
		causes[i] = c.WithRemedy()
	}
	return causes
}

// rememberedRank is that of a wait whose causes are not reported now.
func rememberedRank(comp component, w tracker.Wait) message.Rank {
	partOfOutage := w.Kind == timer.Fault && comp.waits.Turned(configv1.OperatorAvailable)
	switch {
	case w.Kind == timer.Terminal:
		return message.Terminal
	case w.Kind == timer.Outage, partOfOutage:
		return message.Outage
	case shownReason(w) == ReasonProgressStalled:
		return message.Stall
	}
	return message.Usual
}

// reasonOfStall lets a stall bear the reason of its component's fault from the start. If a sync fails for a whole
// upgrade, the stall shows at 12:20, and the fault, which the rollout excused until then, at 12:22. Alerts and the
// exceptions of OpenShift's CI go by the reason, so it is the fault's in both. A fault with a delay of its own may be harmless.
func (r *renderer) reasonOfStall() string {
	var faults []message.Cause
	for _, comp := range r.components {
		for _, w := range comp.waits {
			if w.ID == timer.Fault.Usual() && comp.waits.Turned(configv1.OperatorDegraded) {
				faults = append(faults, w.Causes...)
			}
		}
	}
	if len(faults) == 0 {
		return ReasonProgressStalled
	}
	previous := r.Previous.Reason(configv1.OperatorDegraded)
	reason := message.Reason(faults, previous)
	if r.Previous.Unhealthy(configv1.OperatorDegraded) && reason != previous { // a later fault waits for its delay
		return ReasonProgressStalled
	}
	return reason
}

// shownReason is the reason that a wait gives its condition.
func shownReason(w tracker.Wait) string {
	if w.Kind == timer.Progress {
		return ReasonProgressStalled
	}
	return w.Reason
}

// describing words a condition from its causes. With two faults the reason stays that of the first
// while it lasts, because alerts restart when a reason changes.
func (r *renderer) describing(c condition, causes []message.Cause) condition {
	words := message.Describe(causes, messageLimit)
	if c.Type == configv1.OperatorProgressing {
		words = message.Short(words)
	}
	return saying(c, message.Reason(causes, r.Previous.Reason(c.Type)), words)
}

func saying(c condition, reason, words string) condition {
	c.Reason, c.Message = reason, words
	return c
}
