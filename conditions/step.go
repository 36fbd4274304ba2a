package conditions

// step moves the timers of one member to the present. It knows nothing of the other members.
func step(m *member, at moment) outcome {
	progress, moving := timeProgress(m, at)
	faults := gatherFaults(m, moving && !progress.Fired, at.now)
	waits := timeFaults(m, faults, progress.Reason == reasonChanging, at)
	if moving {
		waits = append(waits, progress)
	}
	if m.absent {
		waits = append(waits, timeAbsence(m, at))
	}
	return outcome{member: m, waits: waits, faults: faults}
}
