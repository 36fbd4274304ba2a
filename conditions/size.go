package conditions

import (
	configv1 "github.com/openshift/api/config/v1"

	"github.com/steadystate/steadystate/internal/timer"
)

// These estimate how many bytes of JSON a thing takes. Each constant stands for its keys and fixed text.

func versionSize(v configv1.OperandVersion) int {
	if v.Name == operatorEntry {
		return 0 // it is never left out
	}
	return 25 + textSize(v.Name, v.Version)
}

func conditionSize(c condition) int { return 100 + textSize(string(c.Type), c.Reason, c.Message) }

func relatedSize(r configv1.ObjectReference) int {
	return 55 + textSize(r.Group, r.Resource, r.Namespace, r.Name)
}

func timerSize(owner timer.Owner, t timer.Timer) int {
	size := 200 + len(owner.Source) + len(owner.Part)
	if !t.Gone.IsZero() {
		size *= 2
	}
	if t.Fired {
		size += len(t.Reason)
	}
	return size
}

// textSize counts six bytes for each that JSON may escape.
func textSize(texts ...string) int {
	size := 0
	for _, s := range texts {
		size += len(s)
		for _, c := range []byte(s) {
			if c < ' ' || c == '"' || c == '\\' || c == '<' || c == '>' || c == '&' {
				size += 5
			}
		}
	}
	return size
}
