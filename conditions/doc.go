// Package conditions computes an operator's status: Available, Progressing, Degraded, Upgradeable
// and the versions, for a ClusterOperator or a custom resource.
//
// Your code says what it sees, and this package decides what that means and when it shows:
//
//	policy := conditions.Policy{Release: "4.21.0", Sources: []string{"certificates"}}
//	report := conditions.Report{Source: "certificates", Findings: []conditions.Finding{{
//		Effect: conditions.Degraded, Reason: "CertificateExpired", Message: "delete the secret to renew it",
//	}}}
//	result, err := policy.Evaluate(previous, time.Now(), report)
//	// Store result.Status, and evaluate again at result.Next. In 2 minutes Degraded turns True.
//
// Most users need only [Policy], [Report], [Finding] and [Effect]. Packages versioning and imageimport make reports
// for workloads and image streams, and package reporter evaluates and stores them in a live operator. Package update
// does that for a custom resource, with [Policy.EvaluateResource]. [Policy.Explain] says why a status is as it is.
//
// # Words
//
//   - The release is the version that the operator is to reach.
//   - A source is code that looks at one thing, such as a controller that watches a Deployment.
//   - A report is all that a source sees now, as findings. One without findings is healthy.
//   - A fault is a finding that makes a condition unhealthy if it lasts. An outage is a fault that makes Available False.
//   - A part is something inside a source that comes and goes, such as one of several routers.
//   - A source holds the version while it is not finished. The release is published, which tells the
//     cluster that this operator has upgraded, once no source holds it.
//   - A source is blind while it has not reported since the operator started, or has an error.
//   - A gap is time in which a source is blind, or the operator is not running.
//   - A change stalls when it makes no progress for too long.
//   - A streak is one fault after another, with no recovery in between.
//   - A timer remembers since when something has been wrong. It fires when its delay is over. All
//     timers are stored in one extra condition, steadystate.timers.
//
// Every function is pure: it reads no clock, remembers nothing and leaves its arguments as
// they were. Reasons are stable. Messages are for people and may change.
package conditions
