package datetime_test

import (
	"testing"

	"github.com/stagecut/stagecut/internal/function/casefile"
)

func TestAnswersArePostgreSQLs(t *testing.T) { casefile.Run(t) }
