package imageimport

// The reasons that [Source.Report] gives to conditions.
const (
	ReasonImportingImages    = "ImportingImages"    // a tag or a stream is pending
	ReasonFailedImageImports = "FailedImageImports" // an import has failed
)

// The reasons of a [Tag]. One with an import error has the server's reason instead.
const (
	ReasonAbsent          = "Absent"          // the stream is expected and does not exist
	ReasonNotApplied      = "NotApplied"      // the stream lacks this release's annotations or generation
	ReasonImporting       = "Importing"       // the import is still to come
	ReasonRepositoryError = "RepositoryError" // the server noted an error for the whole repository
	ReasonRepositoryEmpty = "RepositoryEmpty" // the repository is empty or could not be listed
	ReasonSkipped         = "Skipped"         // the skip list covers it
	ReasonNoSource        = "NoSource"        // it is filled by a push or by the repository's import
	ReasonCopied          = "Copied"          // it was copied once from another stream or image
	ReasonReference       = "Reference"       // it has reference: true
	ReasonAliasNotFilled  = "AliasNotFilled"  // the server did not give the alias its target's image
	ReasonUnresolvable    = "Unresolvable"    // the alias leads to no tag, or in a circle
)
