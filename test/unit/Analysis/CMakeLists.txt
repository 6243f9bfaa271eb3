rvp_add_unittest(AnalysisTests EvaluatorTest.cpp LINK RVPAnalysis)
