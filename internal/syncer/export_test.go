package syncer

var Replaces = replaces
