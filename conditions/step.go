package conditions

// step moves the timers of one member to the present. It knows nothing of the other members.
func step(m *member, at *moment) outcome {
	progress, moving := timeProgress(m, at)
	rolling := moving && !progress.Fired && !progress.Overdue
	faults := mostUrgent(m, gatherFaults(m, rolling, progress.Reason == reasonChanging, at.now))

	o := outcome{member: m, faults: faults, waits: timeFaults(m, faults, at)}
	if moving {
		o.waits = append(o.waits, progress)
	}
	if m.absent {
		o.waits = append(o.waits, timeAbsence(m, at))
	}
	return recordHold(timeStreaks(o, at), at)
}
