// Audit says how a cluster's operators stand, from what oc get prints, and checks them against the
// ClusterOperator contract. Run it with --help for its flags.
//
// # Output
//
// The text is for people, and its wording may change. Its table gives each operator a state:
//
//	Ready, Progressing      healthy and at the release; the latter is changing something else
//	Updating                on its way to the release
//	Waiting                 has not had its turn in the upgrade
//	Behind                  out of time for the release, or off it with no upgrade running
//	NotAvailable, Degraded  has a fault
//	Outside                 not part of the release, so nothing waits for it
//
// Warnings and Upgradeable=False do not change the exit status. With --history, a column of the
// timeline shows the worst that happened in it, so a fault of one second is still seen.
//
// With -o json it prints a list with one object for each operator. A field with no value is left out,
// and problems of the ClusterVersion go to standard error.
//
//	name, version           the operator, and the "operator" version that it publishes
//	verdict, standing       its contract.Outcome and contract.Standing
//	reason, message         the cause
//	since, durationSeconds  when it came to stand so, and how long ago; if healthy, since it is Available
//	deadline                about when the cluster-version operator's time for it runs out
//	upgradeable             false if it blocks the next minor upgrade
//	upgradeableReason, upgradeableMessage
//	                        why it does
//	violations              a list, never null, of rule, severity, message and condition
//
// With --history, the violations cover the whole recording, and the other fields describe its end. Each
// violation then has since, and until unless it lasts to the end.
//
// In the output of audit and explain, control characters from a cluster are blanked for people, and escaped in JSON and YAML.
//
// # Files
//
// Audit and explain read the same input. A path is a file, a folder, an archive, or - for standard input.
//
//   - YAML or JSON may have several documents and any kind of list. It is UTF-8, or UTF-16 with a byte
//     order mark. An unquoted 1.10 is read as typed.
//   - Objects without a kind are recognised by their fields. Unknown kinds and fields are passed over.
//   - In a paste, shell prompts, oc's warnings, colours, no-break spaces, and a Markdown fence with the
//     prose around it are ignored. An error from oc or another stray line is quoted.
//   - A Template's ImageStreams are read, with the parameters that have a value filled in. A Template that a server stored
//     is read only from a named file, outside any list, since a cluster's Templates hold streams that nobody created.
//
// These are refused, with the cause: empty input, anything that is not text, a table or the output of
// oc describe, YAML whose aliases or nesting explode, and a file that is cut off. YAML has no end mark,
// so a cut between two entries of a single object's status can go unnoticed.
//
// In a folder or an archive, such a file is skipped with a warning instead. If it shows signs of
// objects that the command needs, the output starts with "The input is incomplete", and audit does not
// exit with 0. A must-gather has each operator in two files, so one of those may be broken.
//
// # Folders and archives
//
// Archives may be tar, zip, gzip or bzip2, also one inside another. Nothing is unpacked to disk. Unpack xz, zstd, 7z
// and rar first. A named archive that is cut off is refused. One in a folder is read up to the cut, with a warning.
//
// A file that you name is read whatever it is called. Inside a folder or an archive, only these are opened:
//
//   - .yaml, .yml, .json, .jsonl and .txt files;
//   - archives, but not packed logs or those that a must-gather keeps in folders such as network_logs and insights-data;
//   - symbolic links in a folder, to such files or to other folders.
//
// The time of a must-gather is the last in its timestamp files. That of insights-2030-01-02-150405.tar.gz is the
// one in its name, as UTC. Without these it is the latest in the objects, so durations may come out too short.
//
// # Copies of an object
//
// Of two copies, the one with the higher resourceVersion wins. Failing that, a named file beats one in
// a folder, and a later path beats an earlier one.
//
// Objects from two clusters are refused. The signs are the cluster ID, the UID of the ClusterVersion, which operators
// also name as their owner, and the operators' own UIDs. Any other object that has two UIDs gets a warning.
//
// # Recordings
//
// A recording is the output of oc get -w, as JSON or YAML, with or without --output-watch-events. Only
// audit --history uses more than the last state of each object.
//
//   - If it ends in the middle of an object, that object is left out, with a warning. In YAML, the last
//     object counts as cut off if it ends sooner than its previous state did, so record JSON.
//   - Several recordings are merged by resourceVersion. If a watch ends, start the next in a new file.
//   - Only --output-watch-events marks a deletion. Without it, one shows when the name returns with a new UID.
//   - A condition that changed and changed back while no watch ran looks like a restamped time.
//   - If one watch stops long before the other, the operators are judged against the wrong part of the
//     upgrade. A warning says so when their last versions disagree with the ClusterVersion's.
//
// # Limits
//
//   - A file that is parsed may have 256 MiB and 3 million values, and one object 1 million. In a folder or an archive,
//     only files that may hold wanted objects are parsed.
//   - A zip that is piped or inside another archive is held in memory, and may have 256 MiB.
//   - Archives may unpack to 256 MiB, plus 200 times the bytes read.
//   - The files that are parsed in archives may have 16 MiB, plus 50 times the bytes read.
//   - There may be 6 layers of packing. A .tar.gz has two.
//
// An archive past one of the last three is refused as a bomb. If you trust it, unpack it and give the folder.
package main
