{{ include "other" . }}
: :
