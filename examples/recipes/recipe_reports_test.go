package recipes

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/operatorstatus"
)

func reportCredentials(pending []string) conditions.Report {
	report := conditions.Report{Source: "credentials", Role: conditions.Optional}
	for _, name := range pending {
		report.Findings = append(report.Findings, conditions.Finding{
			Effect: conditions.Progressing, Subject: "credentialsrequest/" + name,
			Reason: "Provisioning", Message: "not provisioned yet",
		})
	}
	return report
}

func reportAdminsTurn(command string) conditions.Report {
	return conditions.Report{Source: "migration", Findings: []conditions.Finding{
		{Effect: conditions.Progressing, Reason: "AdminMustAct", Message: "run: " + command},
		{Effect: conditions.Paused, Reason: "AdminMustAct", Message: "run: " + command},
	}}
}

func reportMigration(left int) conditions.Report {
	report := conditions.Report{Source: "migration", Remaining: left}
	if left > 0 {
		report.Findings = []conditions.Finding{{
			Effect: conditions.Progressing, Reason: "Migrating", Message: fmt.Sprintf("%d objects are left", left),
		}}
	}
	return report
}

func reportChild(name, release string, generation int64, status operatorv1.OperatorStatus) conditions.Report {
	effects := map[string]conditions.Effect{
		"Available=False": conditions.Unavailable, "Progressing=True": conditions.Progressing,
		"Degraded=True": conditions.Degraded, "Upgradeable=False": conditions.NotUpgradeable,
	}
	report := conditions.Report{Source: name}
	for _, c := range status.Conditions {
		if effect, bad := effects[c.Type+"="+string(c.Status)]; bad {
			report.Findings = append(report.Findings, conditions.Finding{
				Effect: effect, Reason: c.Reason, Message: c.Message, NormalInRollout: status.Version == "",
			})
		}
	}
	available := slices.ContainsFunc(status.Conditions, func(c operatorv1.OperatorCondition) bool {
		return c.Type == "Available" && c.Status == operatorv1.ConditionTrue
	})
	if !available || status.Version != release || status.ObservedGeneration < generation {
		report.Findings = append(report.Findings, conditions.Finding{
			Effect: conditions.Unfinished, Reason: "ChildBehind", Message: "not available at this release and generation yet",
		})
	}
	return report
}

func withRelated(report conditions.Report, controllers []operatorv1.IngressController) conditions.Report {
	for _, c := range controllers {
		report.RelatedObjects = append(report.RelatedObjects, configv1.ObjectReference{
			Group: operatorv1.GroupName, Resource: "ingresscontrollers", Namespace: c.Namespace, Name: c.Name,
		})
	}
	return report
}

func reportPools(stateByPool map[string]string, usesOldFormat bool) conditions.Report {
	detected := configv1.ClusterOperatorStatusCondition{
		Type: configv1.EvaluationConditionsDetected, Status: configv1.ConditionFalse, Reason: conditions.ReasonAsExpected,
	}
	if usesOldFormat {
		detected.Status, detected.Reason, detected.Message = configv1.ConditionTrue, "OldFormat", "A pool uses the old format"
	}
	extension, err := json.Marshal(stateByPool)
	return conditions.Report{
		Source: "pools", Conditions: []configv1.ClusterOperatorStatusCondition{detected}, Extension: extension, Err: err,
	}
}

func setDNSConditions(dns *operatorv1.DNS, policy conditions.Policy, now time.Time, reports []conditions.Report) (time.Time, error) {
	result, err := operatorstatus.Evaluate(policy, dns.Status.Conditions, now, reports...)
	dns.Status.Conditions = result.Conditions
	return result.Next, err
}

func reportProbe(probedAt time.Time, err error) conditions.Report {
	return conditions.Report{Source: "probe", Err: err, Expires: probedAt.Add(5 * time.Minute)}
}
