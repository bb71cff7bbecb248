"""The papers' measures and the usual benchmarks, each beside its baseline."""

from facetsense.evaluation.language import Score as Score
from facetsense.evaluation.language import evaluate_senses as evaluate_senses
from facetsense.evaluation.language import evaluate_words as evaluate_words
