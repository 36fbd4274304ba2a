package imageimport

// The reasons that [Source.Report] gives to conditions.
const (
	ReasonImportingImages    = "ImportingImages"    // a tag or a stream is pending
	ReasonFailedImageImports = "FailedImageImports" // an import has failed
)

// The reasons of a [Tag]. One with an import error has the server's reason instead.
const (
	TagReasonAbsent          = "Absent"          // the stream is wanted and does not exist
	TagReasonNotApplied      = "NotApplied"      // the stream lacks something that the wanted one states
	TagReasonImporting       = "Importing"       // the import is still to come
	TagReasonRepositoryError = "RepositoryError" // the server noted an error for the whole repository
	TagReasonRepositoryEmpty = "RepositoryEmpty" // the repository is empty or could not be listed
	TagReasonSkipped         = "Skipped"         // the skip list covers it
	TagReasonNoSource        = "NoSource"        // it is filled by a push or by the repository's import
	TagReasonCopied          = "Copied"          // it was copied once from another stream or image
	TagReasonReference       = "Reference"       // it has reference: true
	TagReasonAliasNotFilled  = "AliasNotFilled"  // the server did not give the alias its target's image
	TagReasonUnresolvable    = "Unresolvable"    // the alias leads to no tag, or in a circle
)
