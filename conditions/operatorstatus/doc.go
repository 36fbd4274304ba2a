// Package operatorstatus works with the conditions of an operator resource, such as
// authentications.operator.openshift.io, whose status holds []operatorv1.OperatorCondition.
//
// In an operator built on library-go, each controller writes conditions such as FooAvailable and
// FooDegraded to that resource. [Source] reads them as they are and makes a conditions.Report.
// Package librarygo builds on it, to replace library-go's status controller.
//
// Other operators compute the resource's own Available, Progressing and Degraded. [Evaluate] does that.
//
// Every function is pure: it reads no clock and leaves its arguments as they were.
//
// # Differences from library-go for the same conditions
//
// For an operator that is installed, a status or reason differs from library-go's only in these cases:
//
//   - An outage under a minute old: Available stays True, since one failed probe should not fail an
//     upgrade or page anyone. library-go turns it at once, unless WithAvailableInertia is used.
//   - An outage over 45 minutes old: Degraded is True as well, since no healthy install takes that long.
//   - A condition is Unknown: it keeps its earlier fault, holds the version, and is Degraded after its
//     inertia. library-go passes Unknown on, and Available=Unknown pages as an outage.
//   - No condition ends in Available: Available is False with NoData, after a minute if it was True. library-go says Unknown.
//   - No condition ends in Degraded, Progressing or Upgradeable: that condition is healthy. library-go
//     says Unknown, and Degraded=Unknown stops an upgrade although nothing reported a fault.
//   - A fault has no lastTransitionTime: it waits for its inertia, since nothing shows that it has
//     lasted. library-go is Degraded at once.
//   - Several causes at once: the reason is one of them, kept while its cause lasts, and the message
//     lists all. library-go joins them, as in A_Error::B_Error, but each new reason restarts an alert,
//     and a joined one matches no exception in OpenShift's CI.
//   - A reason is empty or has a space: it becomes a word such as Degraded, or loses the space, since a
//     reason is a label of alerts and metrics.
//
// A single cause keeps its Prefix_Reason, even _NoPods or setup-job_Running.
//
// # Differences over time
//
//   - In an install's first minute, the reason of Available=False is Installing. As in library-go, Available
//     turns True with the first FooAvailable=True. An outage that is reported later waits for its minute.
//   - An upgrade is Progressing at once, with the reason AwaitingVersion while no controller is.
//   - Versions are not published as they are set, but together, once the operands run and no condition
//     is Progressing, unavailable or Unknown.
//   - Degraded turns when the inertia runs out, not at the next sync.
//   - Degraded clears once the fault has stayed away for 30 seconds. If the fault returns sooner, its
//     inertia goes on; in library-go it starts again, so the fault may never show.
//   - If an outage outlasts the rollout of an upgrade, Progressing stays True with the outage's reason.
//   - A FooProgressing=True, or an operand that holds a release, is Degraded with ProgressStalled after
//     45 minutes in which no workload advances.
//   - Two conditions have a longer inertia: see [DefaultInertia].
//   - Unmanaged does not make the conditions Unknown, and Removed does not count as Managed: see [Source.Report].
//   - If the resource is missing, the ClusterOperator is not deleted. It is Degraded with SourceError after 2 minutes.
//   - A change of a message alone records no event, and causes at most one write in 10 seconds.
//
// There are costs too. Messages are cut at 4 KiB, and Progressing's at 500 bytes; the operator resource keeps the
// whole text. A fault's text is not shown during its inertia. Timers take one further condition.
//
// # Controllers of your own
//
// A controller that you can change may skip the operator resource. Declare it with librarygo's
// WithSources, and have it call Report. Then replace:
//
//   - FooAvailable=False, FooDegraded=True, FooProgressing=True and FooUpgradeable=False with an
//     Unavailable, Degraded, Progressing or NotUpgradeable finding;
//   - WithSyncDegradedOnError with Report.Err;
//   - VersionGetter.SetVersion with versioning.Operand or Report.Versions;
//   - status.VersionForOperand with versioning.Mapping.Operand;
//   - the workload controllers' conditions with Operand.Deployment, DaemonSet and StatefulSet, which apply nothing;
//   - v1helpers.SetStatusCondition, FindStatusCondition, RemoveStatusCondition and GetStatusDiff with
//     conditions.Set, Find, Remove and Diff;
//   - v1helpers.UpdateStatus and client-go's RetryOnConflict with update.Status or an update.Writer.
package operatorstatus
