//===- NetworkPlanner.h - Layouts and tiles for a function ------*- C++ -*-===//

#ifndef RVP_LIB_TRANSFORMS_MEMORY_NETWORKPLANNER_H
#define RVP_LIB_TRANSFORMS_MEMORY_NETWORKPLANNER_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "rvp/Analysis/Liveness.h"
#include "rvp/Codegen/Contraction/InputLayouts.h"
#include "rvp/Codegen/Contraction/TileSearch.h"

namespace rvp {

/// Whether the users of `buffer` let it have another layout.
bool mayChangeLayout(mlir::Value buffer);

/// Chooses the layout of each buffer that a contraction reads, and each
/// contraction's tile, for the fewest instructions plus a price for each byte.
class NetworkPlanner {
public:
  struct Buffer {
    mlir::TypedValue<mlir::MemRefType> value;
    /// The steps of Liveness that use it first and last.
    int64_t first = 0, last = 0;
    /// Whether its users let it have another layout.
    bool isFree = false;
    /// Whether bands use it, and the bytes of its window if it is a line
    /// buffer.
    bool isInBands = false;
    int64_t window = 0;
    /// What its other users lose, in instructions, if it is not row-major, and
    /// if its last dimension is not the innermost.
    double gapLoss = 0, orderLoss = 0;
    /// The buffer that an elementwise op can overwrite to make this one.
    std::optional<size_t> overwrites;
    std::optional<size_t> producer;
    llvm::SmallVector<size_t, 2> consumers;
    /// The instructions that a byte over its row-major size must save.
    double ramPrice = 0;
    /// The choice; nothing for row-major.
    std::optional<PaddedLayout> layout;
  };

  struct Contraction {
    ConvOp op;
    int64_t step = 0;
    /// Null if it runs whole. A copy of its input is in use for all of `steps`.
    BandAttr band;
    Lifetime steps;
    /// How often it or a band of it runs in one inference.
    double runs = 1;
    ConvProblem problem;
    std::vector<PaddedLayout> layouts;
    std::optional<size_t> input, output, side;
    /// How many contractions of its shape there are to share its code.
    int64_t layersOfShape = 1;
    double ramPrice = 0;
    /// The choices: the layout of a copy of the input, if any, and the tile.
    std::optional<PaddedLayout> copy;
    TileChoice tile;
    const TileSearch *search = nullptr;
  };

  NetworkPlanner(mlir::func::FuncOp function, const CodegenOptions &options);

  /// The estimates stay within the budgets if they can.
  void plan();

  std::vector<Buffer> buffers;
  std::vector<Contraction> contractions;

private:
  /// A contraction on given layouts, with the work that they add.
  struct Setting {
    /// Null if it cannot run on them.
    TileSearch *search;
    TileCost overhead;
  };
  struct Totals {
    double instructions = 0;
    int64_t flash = 0;
  };

  void findBuffers(mlir::func::FuncOp function);
  void findSegments(mlir::func::FuncOp function, const Liveness &liveness);
  int64_t getRamBytes(const Buffer &buffer,
                      const std::optional<PaddedLayout> &layout) const;
  int64_t getCopyBytes(const Contraction &contraction,
                       const PaddedLayout &layout) const;
  PaddedLayout getLayout(mlir::Value operand, std::optional<size_t> buffer);
  Setting getSetting(const Contraction &contraction, PaddedLayout input);
  Prices getPrices(const Contraction &contraction,
                   const TileSearch *search = nullptr) const;
  double getPrice(const Contraction &contraction, const PaddedLayout &input,
                  bool thorough = false);
  TileCost getCopyCost(const Contraction &contraction,
                       const PaddedLayout &target);
  void chooseLayout(Buffer &buffer);
  bool mayCopy(const Contraction &contraction) const;
  double chooseCopy(Contraction &contraction);
  void chooseLayouts();
  /// Unless it `isFinal`, tiles are not scheduled to find their cycles.
  Totals choose(double price, bool isFinal = false);
  Setting getChosenSetting(const Contraction &contraction);
  /// Returns the bytes in use at each step, each in two halves: while the
  /// input is copied, and while the op runs.
  std::vector<int64_t> getRamUse() const;
  bool raiseRamPrices();
  void setRamLimit(double price, int64_t channels);

  CodegenOptions options;
  std::map<std::vector<int64_t>, TileSearch> searches;
  /// How many contractions the last choice of layouts gave each of those.
  llvm::DenseMap<const TileSearch *, int64_t> users;
  int64_t numSteps = 0;
  llvm::DenseMap<mlir::Value, size_t> indices;
  /// What segments save by laying one buffer over another.
  std::vector<std::pair<Lifetime, int64_t>> savings;
  /// The code and constants that the choices do not change.
  int64_t otherFlash = 0;
  double flashPrice = 0;
  bool keepsWeightsNarrow = false;
  int64_t ramLimit = 0;
  double maxRamPrice = 0;
};

} // namespace rvp

#endif // RVP_LIB_TRANSFORMS_MEMORY_NETWORKPLANNER_H
