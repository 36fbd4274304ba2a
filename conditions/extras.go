package conditions

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/steadystate/steadystate/internal/status"
	"github.com/steadystate/steadystate/internal/text"
	"github.com/steadystate/steadystate/internal/tracker"
)

// extras are what the policy and the reports put into the status beside the four conditions.
type extras struct {
	// related is nil if nobody lists any.
	related []configv1.ObjectReference
	// conditions are sorted by type.
	conditions []condition
	// extension is canonical JSON, or nil if nobody gives one.
	extension []byte
}

func gatherExtras(p *Policy, reports []*Report) (extras, error) {
	var givers []*Report
	for _, r := range reports {
		if r.RelatedObjects != nil || r.Conditions != nil || r.Extension != nil {
			givers = append(givers, r)
		}
	}
	if len(givers) == 0 {
		return extras{related: gatherRelated(p.RelatedObjects, nil)}, nil
	}
	further, err := gatherConditions(p, givers)
	if err != nil {
		return extras{}, err
	}
	extension, err := gatherExtension(givers)
	return extras{gatherRelated(p.RelatedObjects, givers), further, extension}, err
}

func gatherRelated(own []configv1.ObjectReference, reports []*Report) []configv1.ObjectReference {
	related := slices.Clone(own)
	for _, r := range reports {
		if related == nil && r.RelatedObjects != nil {
			related = []configv1.ObjectReference{}
		}
		related = append(related, r.RelatedObjects...)
	}
	for i, r := range related {
		related[i] = configv1.ObjectReference{
			Group: text.Line(r.Group), Resource: text.Line(r.Resource), Namespace: text.Line(r.Namespace), Name: text.Line(r.Name),
		}
	}
	return related
}

func gatherConditions(p *Policy, reports []*Report) ([]condition, error) {
	var list []condition
	givenBy := map[conditionType]string{}
	for _, r := range reports {
		for _, c := range r.Conditions {
			if err := validateFurther(c, p.Ready); err != nil {
				return nil, fmt.Errorf("the report of %q: the condition %q %w", r.Source, c.Type, err)
			}
			if other, given := givenBy[c.Type]; given {
				return nil, fmt.Errorf("the condition %q is given twice, by %q and %q", c.Type, min(other, r.Source), max(other, r.Source))
			}
			givenBy[c.Type] = r.Source
			list = append(list, condition{Type: c.Type, Status: c.Status, Reason: text.ExactReason(c.Reason, ""), Message: text.Cut(text.Clean(c.Message), messageLimit)})
		}
	}
	slices.SortFunc(list, byType)
	return list, nil
}

// isKept reports whether the library computes conditions of that type.
func isKept(typ conditionType, ready bool) bool {
	keptAsReadiness := ready && status.IsReadiness(typ)
	return status.IsCore(typ) || IsTimer(typ) || keptAsReadiness
}

func validateFurther(c condition, ready bool) error {
	if isKept(c.Type, ready) {
		return errors.New("is computed by the library; give findings instead")
	}
	if problems := validation.IsQualifiedName(string(c.Type)); len(problems) > 0 {
		return fmt.Errorf("has an invalid type: %s", strings.Join(problems, "; "))
	}
	if c.Status != configv1.ConditionTrue && c.Status != configv1.ConditionFalse && c.Status != configv1.ConditionUnknown {
		return fmt.Errorf("has the status %q, not True, False or Unknown", c.Status)
	}
	return nil
}

func gatherExtension(reports []*Report) ([]byte, error) {
	var giver *Report
	for _, r := range reports {
		if r.Extension == nil {
			continue
		}
		if giver != nil {
			return nil, fmt.Errorf("both %q and %q give an extension, but a status has only one", min(giver.Source, r.Source), max(giver.Source, r.Source))
		}
		giver = r
	}
	if giver == nil {
		return nil, nil
	}
	extension, err := canonicalObject(giver.Extension)
	if err != nil {
		return nil, fmt.Errorf("the report of %q: the extension is not a JSON object: %w", giver.Source, err)
	}
	return extension, nil
}

// canonicalObject spells a JSON object, or null, as the API server does.
func canonicalObject(raw []byte) ([]byte, error) {
	var object map[string]any
	if err := json.Unmarshal(raw, &object); err != nil {
		return nil, err
	}
	return json.Marshal(object)
}

func compareRelated(a, b configv1.ObjectReference) int {
	return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Resource, b.Resource), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
}

// mayOmitRelated reports whether the component may have related objects that it does not list now. One that has
// stopped at an invalid spec has not got as far as listing them, just when a must-gather needs them.
func (c component) mayOmitRelated() bool {
	stoppedEarly := c.HoldsVersion() && !c.listsRelated
	return c.Blind() || stoppedEarly
}

// keepRelated removes a related object that is no longer listed only if the lists are known to be complete.
func keepRelated(given extras, was *tracker.Previous, incomplete bool) extras {
	if given.related == nil {
		return given
	}
	given.related = slices.Clone(given.related)
	if incomplete {
		given.related = append(given.related, was.Status.RelatedObjects...)
	}
	slices.SortFunc(given.related, compareRelated)
	given.related = slices.Compact(given.related)
	return given
}

// merge lays the extras that are given over those that are stored. What others wrote stays, such as
// a condition of their own, until the policy retires it.
func merge(was *tracker.Previous, given extras, retire []conditionType, now time.Time) extras {
	related := given.related
	if related == nil {
		related = slices.Clone(was.Status.RelatedObjects)
	}
	return extras{
		related:    related,
		conditions: mergeConditions(was.Status.Conditions, given.conditions, retire, now),
		extension:  mergeExtension(was.Status.Extension.Raw, given.extension),
	}
}

// mergeConditions keeps the stored order, and adds new types at the end. It mends what would make
// the server refuse the whole status: a zero time, and a type given twice.
func mergeConditions(stored, given []condition, retire []conditionType, now time.Time) []condition {
	if len(given) == 0 && !slices.ContainsFunc(stored, isOthers) {
		return nil
	}
	wanted := map[conditionType]condition{}
	for _, c := range given {
		wanted[c.Type] = c
	}
	var list []condition
	seen := map[conditionType]bool{}
	for _, was := range stored {
		if !isOthers(was) || seen[was.Type] {
			continue
		}
		c, isGiven := wanted[was.Type]
		if !isGiven && slices.Contains(retire, was.Type) {
			continue
		}
		if !isGiven {
			c = was
		}
		c.LastTransitionTime = transitionTime(was, c.Status, now)
		list, seen[c.Type] = append(list, c), true
	}
	for _, c := range given {
		if !seen[c.Type] {
			c.LastTransitionTime.Time = now
			list = append(list, c)
		}
	}
	return list
}

func isOthers(c condition) bool { return !status.IsCore(c.Type) && !IsTimer(c.Type) }

// mergeExtension keeps the stored spelling of the same JSON, so that it needs no write.
func mergeExtension(stored, given []byte) []byte {
	if given == nil {
		return stored
	}
	if string(given) == "null" {
		return nil
	}
	canonical, err := canonicalObject(stored)
	if err == nil && bytes.Equal(canonical, given) {
		return stored
	}
	return given
}
