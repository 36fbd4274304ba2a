package conditions

import "slices"

// step moves the timers of one member to the present. It knows nothing of the other members.
func step(m *member, at moment) outcome {
	progress, moving := timeProgress(m, at)
	stallsAt := progress.Since.Add(m.delays.Stall)
	rolling := moving && !progress.Fired && (m.role != Optional || at.now.Before(stallsAt))

	faults := mostUrgent(m, gatherFaults(m, rolling, progress.Reason == reasonChanging, at.now))
	waits := timeFaults(m, faults, at)
	if m.role == Optional && slices.ContainsFunc(faults, func(f fault) bool { return f.excused }) {
		progress.deadline = stallsAt // it never stalls, but its excuse ends then
	}
	if moving {
		waits = append(waits, progress)
	}
	if m.absent {
		waits = append(waits, timeAbsence(m, at))
	}
	return recordHold(timeStreaks(outcome{member: m, waits: waits, faults: faults}, at), at)
}
