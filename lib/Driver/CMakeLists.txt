  Session.cpp

  LINK RVPEmit RVPImport RVPPipeline)
