// Package tracker decides what time does to faults. It takes the timers of the previous status and
// what each component sees now, and returns the timers to store, each with its deadline. It knows nothing of
// reports, roles or effects: package conditions turns those into [Component]s, and puts the result into words.
//
// A component is a source or a part. It is blind while its faults may be incomplete: it has not reported,
// or has an error. A timer fires when its delay is over, and then makes its condition unhealthy. A frozen timer
// can neither fire nor end, but its time goes on counting. Paused always means a Paused or Terminal finding,
// and grace always means time that passes before a delay starts.
//
// The mechanisms keep three promises, which package search checks for histories of any length: nothing
// lasting is hidden, nothing fires unseen, and fresh starts are counted. The times below are for the default delays.
//
// # Delay and recovery (faults.go, recovery.go)
//
// Most faults pass by themselves, so each waits for its delay. A fault that comes and goes would restart
// that wait for ever, so it must also stay away for a while to count as gone.
//
//	12:00:00  a pod crashes      the timer starts
//	12:01:00  it is ready        the timer notes that the fault is gone
//	12:01:20  it crashes again   that was under 30 seconds, so the wait goes on
//	12:02:00                     the timer fires: Degraded=True
//	12:10:00  it is ready
//	12:10:30                     the timer ends: Degraded=False
//
// A workload can also be down most of the time, and yet come back for long enough each time. The wait of a cumulative
// fault therefore runs backwards while the fault is away.
//
//	12:00:00  no pod is ready     the timer starts
//	12:00:55  one is              55 seconds have counted
//	12:01:30  none is             it goes on from 20 seconds, and fires when that reaches its delay
//
// # Stall (progress.go)
//
// A change that hangs has no fault, and would look like progress for ever. So a component that keeps
// Progressing True has a timer too. While that runs, the rollout excuses the faults that are normal in it.
//
//	12:00  9 old pods are left   the timer starts
//	12:15  8 are left            that is fewer than ever, so it starts again
//	12:35  8 are left            it fires
//
// # Streak (streak.go)
//
// Faults with different delays have different timers. If they take turns, each timer ends before it fires,
// although the component is never well. A streak carries the wait on, for the longest of their delays.
//
//	12:00  pods are short, which may last 30 minutes
//	12:25  an error instead      a streak begins, and counts from 12:00
//	12:26  pods are short again  their own timer counts from 12:26
//	12:30                        the streak runs out, and fires that timer
//
// # Unwell (unwell.go)
//
// A rollout without a fault ends a streak, and a fault without a change ends a stall. A component that
// goes back and forth between the two escapes both. This last resort gives it three times its longest delay.
//
//	12:00  a rollout
//	12:10  a fault instead       the timer starts
//	12:11  a rollout instead, and so on
//	13:10                        it fires, unless the component has been well for 30 seconds
//
// # Release (release.go)
//
// All of those belong to one component. Two sources that hold a release in turn each finish in time, but the
// release goes nowhere. So it has a timer of its own, for three times the longest Stall delay of its holders.
//
//	12:00  a holds the release   the timer starts
//	12:15  b holds it instead
//	12:30  a holds it instead, and so on
//	13:00                        it fires, unless the release has made progress
//
// # Gaps and fresh starts (gap.go)
//
// A gap is time in which a component is blind, or the operator is not running. A fault that is seen before a
// gap and after it may be two short ones. So a deadline that passed in the gap turns nothing, and the wait starts
// again. Such fresh starts are counted, or an operator that keeps crashing would hide every fault.
//
//	12:00:00  no pod is ready     the timer starts
//	12:00:10  the operator stops
//	12:05:00  no pod is ready     the deadline passed unseen: the first of three fresh starts
//	12:06:00                      the timer fires: Available=False
//
// # Takeover (takeover.go)
//
// A delay keeps a healthy condition from turning too soon. It must not make an unhealthy one look better.
//
//	12:00:00  Degraded=True for a crash
//	12:10:00  the crash ends, and a pull fails
//	12:10:30  the crash has stayed away: the pull's timer fires at once, and Degraded stays True
//
// # Other writers (previous.go)
//
// A condition that other code left unhealthy is believed until every source has reported. A timer whose
// condition other code has healed is dropped, since this library was not running meanwhile.
package tracker
