"""Pure functions from an event table to tidy tables. They cannot tell an animal from a model."""

from chamber.analysis.agreement import aic, aicc, icc, omega_squared
from chamber.analysis.alignment import trials
from chamber.analysis.catalogue import ANALYSES, MEASURES, analyze, measure
from chamber.analysis.choice import choice_ratios, matching_law
from chamber.analysis.comparison import compare_curves
from chamber.analysis.estimators import prddm_parameters, tddm_parameters
from chamber.analysis.gaussian import peak_fit
from chamber.analysis.gradients import gradient, rate, relative_gradient, superposition
from chamber.analysis.irts import interresponse_times, irt_distribution, irt_statistics, local_rate
from chamber.analysis.pattern import break_points, fixed_interval, latency, learning_curve, pause
from chamber.analysis.peak import aligned_curve, normalised_curve, peak_statistics, probes, signatures, start_stop
from chamber.analysis.psychometric import bisection, choices, psychometric_function
from chamber.analysis.selection import select
from chamber.analysis.sessions import cumulative_record, session_rate, session_totals
from chamber.analysis.survivor import bouts, log_survivor
from chamber.analysis.trial_set import Trials
from chamber.analysis.turing import turing_index, turing_tests, turing_trials

__all__ = [
    "ANALYSES",
    "MEASURES",
    "Trials",
    "aic",
    "aicc",
    "aligned_curve",
    "analyze",
    "bisection",
    "bouts",
    "break_points",
    "choice_ratios",
    "choices",
    "compare_curves",
    "cumulative_record",
    "fixed_interval",
    "gradient",
    "icc",
    "interresponse_times",
    "irt_distribution",
    "irt_statistics",
    "latency",
    "learning_curve",
    "local_rate",
    "log_survivor",
    "matching_law",
    "measure",
    "normalised_curve",
    "omega_squared",
    "pause",
    "peak_fit",
    "peak_statistics",
    "prddm_parameters",
    "probes",
    "psychometric_function",
    "rate",
    "relative_gradient",
    "select",
    "session_rate",
    "session_totals",
    "signatures",
    "start_stop",
    "superposition",
    "tddm_parameters",
    "trials",
    "turing_index",
    "turing_tests",
    "turing_trials",
]
