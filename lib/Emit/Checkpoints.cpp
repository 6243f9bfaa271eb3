//===- Checkpoints.cpp - Where an inference can be suspended --------------===//

//
// The estimates here only space the checkpoints. What each one charges is
// counted on the final machine code.
//
//===----------------------------------------------------------------------===//

#include "Checkpoints.h"

#include "Slices.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/NoFolder.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Transforms/Utils/LoopSimplify.h"

using namespace llvm;
using namespace rvp;

static constexpr int64_t kUnbounded = int64_t(1) << 30;

static void noteTrips(BasicBlock *header, int64_t trips) {
  IRBuilder<> builder(header, header->getFirstInsertionPt());
  builder
      .CreateCall(InlineAsm::get(FunctionType::get(builder.getVoidTy(), false),
                                 (kTripsComment + Twine(trips)).str(), "",
                                 /*hasSideEffects=*/true))
      ->setConvergent();
}

namespace {
struct Loops {
  explicit Loops(Function &function)
      : libraryImpl(function.getParent()->getTargetTriple()),
        library(libraryImpl), assumptions(function), dominators(function),
        info(dominators),
        evolution(function, library, assumptions, dominators, info) {}

  int64_t getMostTrips(const Loop *loop) {
    int64_t trips = evolution.getSmallConstantMaxTripCount(loop);
    return trips == 0 ? kUnbounded : std::min(trips, kUnbounded);
  }

  TargetLibraryInfoImpl libraryImpl;
  TargetLibraryInfo library;
  AssumptionCache assumptions;
  DominatorTree dominators;
  LoopInfo info;
  ScalarEvolution evolution;
};

/// A long loop of short trips, which is to run in chunks of `trips`.
struct Chunking {
  BasicBlock *preheader, *latch;
  PHINode *counter;
  int64_t step, firstTrips, trips;
};

/// Finds the places of one function.
class Placer {
public:
  Placer(Function &function, int64_t spacing,
         function_ref<int64_t(Instruction &)> estimate)
      : function(function), loops(function), spacing(spacing),
        estimate(estimate) {
    for (Loop *loop : to_vector(loops.info))
      simplifyLoop(loop, &loops.dominators, &loops.info, &loops.evolution,
                   &loops.assumptions, nullptr, /*PreserveLCSSA=*/false);
    revealMoves();
  }

  /// Of one trip of `loop`, or for null of the function.
  int64_t getBodyCost(const Loop *loop);
  /// Returns the instructions that need a checkpoint before them.
  SetVector<Instruction *> place(bool isSliced);

private:
  int64_t getCost(const Loop *loop) {
    return std::min(kUnbounded, loops.getMostTrips(loop) * getBodyCost(loop));
  }
  void revealMoves();
  void hideMoves();
  void placeInLoop(Loop *loop);
  bool planChunks(Loop *loop);
  void placeBetweenLoops();

  Function &function;
  Loops loops;
  int64_t spacing;
  function_ref<int64_t(Instruction &)> estimate;
  SetVector<Instruction *> places;
  /// The loops without a checkpoint in each trip, and their most trips.
  MapVector<Loop *, int64_t> unchecked;
  SmallVector<Chunking> chunkings;
  /// Each move that is assembly, and the arithmetic that stands in for it.
  SmallVector<std::pair<Instruction *, Instruction *>> moves;
};

class Slicer {
public:
  Slicer(StringRef suspend, int64_t spacing, const rvp::Target &target)
      : suspend(suspend), spacing(spacing), target(target) {}

  /// Returns the estimate for a call of `function`. `budget` is null unless the
  /// function has it already.
  int64_t visit(Function &function, Value *budget);

  /// The largest result that is returned through the slice's area.
  int64_t resultBytes = 0;

private:
  int64_t estimate(Instruction &instruction);
  void addCheckpoint(Instruction *before, Value *budget);

  StringRef suspend;
  int64_t spacing;
  const rvp::Target &target;
  DenseMap<Function *, int64_t> costs;
  /// The functions with checkpoints, which take the budget last.
  DenseMap<Function *, Function *> replacements;
  unsigned count = 0;
};
} // namespace

/// A kernel moves its pointers with assembly, which hides its loops' trips.
void Placer::revealMoves() {
  for (Instruction &instruction : instructions(function)) {
    auto *call = dyn_cast<CallInst>(&instruction);
    if (!call || !call->isInlineAsm())
      continue;
    StringRef text = cast<InlineAsm>(call->getCalledOperand())->getAsmString();
    Type *type = call->getType();
    Value *base = nullptr;
    int64_t bytes = 0;
    if (text.consume_front("addi $0, $1, ") && to_integer(text, bytes)) {
      base = call->getArgOperand(0);
    } else if (text.consume_front("lui $0, ") && to_integer(text, bytes)) {
      base = Constant::getNullValue(type);
      bytes = SignExtend64<32>(bytes << 12);
    } else {
      continue;
    }
    IRBuilder<NoFolder> builder(call);
    Value *plain =
        type->isPointerTy()
            ? builder.CreatePtrAdd(base, builder.getInt64(bytes))
            : builder.CreateAdd(base, ConstantInt::getSigned(type, bytes));
    call->replaceAllUsesWith(plain);
    moves.emplace_back(call, cast<Instruction>(plain));
  }
  loops.evolution.forgetAllLoops();
}

void Placer::hideMoves() {
  for (auto [assembly, plain] : moves) {
    if (places.remove(plain))
      places.insert(assembly);
    plain->replaceAllUsesWith(assembly);
    plain->eraseFromParent();
  }
}

int64_t Placer::getBodyCost(const Loop *loop) {
  int64_t cost = 0;
  auto addBlock = [&](BasicBlock &block) {
    Loop *owner = loops.info.getLoopFor(&block);
    if (owner == loop)
      for (Instruction &instruction : block)
        cost += estimate(instruction);
    else if (owner->getParentLoop() == loop && owner->getHeader() == &block)
      cost += getCost(owner);
  };
  if (loop)
    for_each(make_pointee_range(loop->blocks()), addBlock);
  else
    for_each(function, addBlock);
  return std::clamp<int64_t>(cost, 1, kUnbounded);
}

bool Placer::planChunks(Loop *loop) {
  int64_t trips = spacing / getBodyCost(loop);
  int64_t total = loops.evolution.getSmallConstantTripCount(loop);
  BasicBlock *latch = loop->getLoopLatch();
  if (trips < 4 || total == 0 || !latch || latch != loop->getExitingBlock() ||
      !isa<BranchInst>(latch->getTerminator()))
    return false;
  for (PHINode &phi : loop->getHeader()->phis()) {
    if (!phi.getType()->isPointerTy() && !phi.getType()->isIntegerTy(32) &&
        !phi.getType()->isIntegerTy(64))
      continue;
    auto *series = dyn_cast<SCEVAddRecExpr>(loops.evolution.getSCEV(&phi));
    auto *step =
        series && series->getLoop() == loop
            ? dyn_cast<SCEVConstant>(series->getStepRecurrence(loops.evolution))
            : nullptr;
    if (!step || step->isZero() ||
        step->getAPInt().abs().uge(kUnbounded / trips))
      continue;
    chunkings.push_back({loop->getLoopPreheader(), latch, &phi,
                         step->getAPInt().getSExtValue(),
                         (total - 1) % trips + 1, trips});
    unchecked[loop] = trips;
    return true;
  }
  return false;
}

/// Wraps the loop in one over chunks, whose header it returns. The inner loop
/// tests the counter against the chunk's end, so a trip costs no more.
static BasicBlock *formChunks(const Chunking &plan) {
  BasicBlock *header = plan.counter->getParent();
  LLVMContext &context = header->getContext();
  auto *outer =
      BasicBlock::Create(context, "chunk", header->getParent(), header);
  BasicBlock *end = plan.latch->splitBasicBlock(plan.latch->getTerminator());
  if (auto *test = dyn_cast<ICmpInst>(
          cast<BranchInst>(end->getTerminator())->getCondition());
      test && test->hasOneUse())
    test->moveBefore(end->begin());
  end->getTerminator()->replaceSuccessorWith(header, outer);
  plan.preheader->getTerminator()->replaceSuccessorWith(header, outer);

  IRBuilder<> builder(outer);
  for (PHINode &phi : header->phis()) {
    Instruction *start = builder.Insert(phi.clone());
    phi.setIncomingValueForBlock(plan.preheader, start);
    phi.replaceIncomingBlockWith(plan.preheader, outer);
    phi.replaceIncomingBlockWith(end, plan.latch);
  }
  Value *start = plan.counter->getIncomingValueForBlock(outer);
  bool isPointer = start->getType()->isPointerTy();
  Type *type = isPointer
                   ? header->getDataLayout().getIndexType(start->getType())
                   : start->getType();
  PHINode *length = builder.CreatePHI(type, 2);
  length->addIncoming(ConstantInt::getSigned(type, plan.firstTrips * plan.step),
                      plan.preheader);
  length->addIncoming(ConstantInt::getSigned(type, plan.trips * plan.step),
                      end);
  Value *limit = isPointer ? builder.CreatePtrAdd(start, length)
                           : builder.CreateAdd(start, length);
  builder.CreateBr(header);

  plan.latch->getTerminator()->eraseFromParent();
  builder.SetInsertPoint(plan.latch);
  builder.CreateCondBr(
      builder.CreateICmpNE(plan.counter->getIncomingValueForBlock(plan.latch),
                           limit),
      header, end);
  return outer;
}

void Placer::placeInLoop(Loop *loop) {
  for (Loop *inner : *loop)
    placeInLoop(inner);
  if (getCost(loop) <= spacing) {
    unchecked[loop] = loops.getMostTrips(loop);
    return;
  }
  if (!planChunks(loop))
    places.insert(&*loop->getHeader()->getFirstInsertionPt());
  // Otherwise each trip would be charged for what follows the loop.
  SmallVector<BasicBlock *> exits;
  loop->getUniqueExitBlocks(exits);
  for (BasicBlock *exit : exits)
    places.insert(&*exit->getFirstInsertionPt());
}

void Placer::placeBetweenLoops() {
  DenseMap<BasicBlock *, int64_t> unpaid;
  for (BasicBlock *block : ReversePostOrderTraversal<Function *>(&function)) {
    int64_t &cost = unpaid[block];
    for (BasicBlock *earlier : predecessors(block))
      cost = std::max(cost, unpaid.lookup(earlier));
    if (unchecked.contains(loops.info.getLoopFor(block)))
      continue;
    for (Instruction &instruction :
         make_range(block->getFirstInsertionPt(), block->end())) {
      int64_t own = estimate(instruction);
      // What follows a call with checkpoints starts afresh.
      if (own == kUnbounded) {
        places.insert(instruction.getNextNode());
        continue;
      }
      if (Loop *next = loops.info.getLoopFor(block->getSingleSuccessor());
          instruction.isTerminator() && unchecked.contains(next))
        own = std::min(spacing, getCost(next));
      if (cost + own > 2 * spacing)
        places.insert(&instruction);
      cost = own + (places.contains(&instruction) ? 0 : cost);
    }
  }
}

SetVector<Instruction *> Placer::place(bool isSliced) {
  for (Loop *loop : loops.info)
    placeInLoop(loop);
  if (isSliced)
    placeBetweenLoops();
  hideMoves();
  for (auto [loop, trips] : unchecked)
    noteTrips(loop->getHeader(), trips);
  for (const Chunking &chunking : chunkings)
    places.insert(formChunks(chunking)->getTerminator());
  return std::move(places);
}

int64_t Slicer::estimate(Instruction &instruction) {
  constexpr int64_t kHelperCost = 150;
  bool isFloat = any_of(instruction.operands(), [](Value *operand) {
    return operand->getType()->isFloatingPointTy();
  });
  auto *call = dyn_cast<CallInst>(&instruction);
  if (Function *callee = call ? call->getCalledFunction() : nullptr) {
    if (!callee->isDeclaration())
      return visit(*callee, nullptr);
    if (!callee->isIntrinsic())
      return target.hasF ? kHelperCost : 20 * kHelperCost;
  }
  if (isa<PHINode, GetElementPtrInst>(instruction))
    return 0;
  if (isa<StoreInst, SelectInst, BitCastInst>(instruction))
    return 1;
  bool isWide = instruction.getType()->getScalarSizeInBits() > target.xlen;
  return (isFloat && (!target.hasF || (isWide && !target.hasD))) ||
                 (instruction.isIntDivRem() && (isWide || !target.hasM)) ||
                 (instruction.getOpcode() == Instruction::Mul &&
                  !target.hasZmmul)
             ? kHelperCost
             : 1;
}

void Slicer::addCheckpoint(Instruction *before, Value *budget) {
  // The suspended inference comes back with a new budget, and tries again.
  std::string text =
      formatv("1:\n\tlw\tt0, 0(t1)\n\taddi\tt0, t0, -{0}{1}\n\tsw\tt0, 0(t1)\n"
              "\tbgez\tt0, 2f\n\tcall\tt0, {2}\n\tj\t1b\n2:",
              kCostPlaceholder, count++, suspend);
  IRBuilder<> builder(before);
  builder
      .CreateCall(InlineAsm::get(FunctionType::get(builder.getVoidTy(),
                                                   builder.getPtrTy(), false),
                                 text, "{x6},~{x5}", /*hasSideEffects=*/true),
                  budget)
      ->setConvergent();
}

/// LLVM would return this through a pointer to the caller's frame, which the
/// next step may have moved.
static bool returnsInMemory(const Function &function) {
  Type *type = function.getReturnType();
  const DataLayout &layout = function.getDataLayout();
  return !type->isVoidTy() && (type->getNumContainedTypes() > 2 ||
                               layout.getTypeAllocSize(type) >
                                   uint64_t(2) * layout.getPointerSize());
}

static Value *getResultAddress(IRBuilder<> &builder, Value *budget) {
  return builder.CreateConstGEP1_32(builder.getInt8Ty(), budget, kSliceScratch);
}

/// Moves the body of `function` to one that takes a further pointer.
static Function *appendArgument(Function &function) {
  Type *result = returnsInMemory(function)
                     ? Type::getVoidTy(function.getContext())
                     : function.getReturnType();
  auto parameters = to_vector(function.getFunctionType()->params());
  parameters.push_back(PointerType::getUnqual(function.getContext()));
  Function *longer = Function::Create(
      FunctionType::get(result, parameters, false), function.getLinkage());
  function.getParent()->getFunctionList().insert(function.getIterator(),
                                                 longer);
  longer->copyAttributesFrom(&function);
  longer->takeName(&function);
  longer->splice(longer->begin(), &function);
  for (auto [old, fresh] : zip(function.args(), longer->args()))
    old.replaceAllUsesWith(&fresh);
  return longer;
}

int64_t Slicer::visit(Function &function, Value *budget) {
  if (auto known = costs.find(&function); known != costs.end())
    return known->second;
  auto estimateEach = [&](Instruction &instruction) {
    auto *call = dyn_cast<CallInst>(&instruction);
    return call && replacements.contains(call->getCalledFunction())
               ? kUnbounded
               : estimate(instruction);
  };
  SetVector<Instruction *> places;
  {
    Placer placer(function, spacing, estimateEach);
    int64_t cost = placer.getBodyCost(nullptr);
    bool isSliced = budget || cost > spacing || returnsInMemory(function);
    places = placer.place(isSliced);
    if (!isSliced)
      return costs[&function] = cost;
  }

  Function *sliced = &function;
  if (budget) {
    places.insert(cast<Instruction>(budget)->getNextNode());
  } else {
    sliced = replacements[&function] = appendArgument(function);
    budget = std::prev(sliced->arg_end());
    places.insert(&sliced->front().front());
  }
  sliced->addFnAttr(kSlicedFnAttr);
  for (Instruction *place : places)
    addCheckpoint(place, budget);
  for (Instruction &instruction : make_early_inc_range(instructions(sliced))) {
    auto *call = dyn_cast<CallInst>(&instruction);
    if (Function *callee =
            call ? replacements.lookup(call->getCalledFunction()) : nullptr) {
      SmallVector<Value *> operands(call->args());
      operands.push_back(budget);
      IRBuilder<> builder(call);
      Value *result = builder.CreateCall(callee, operands);
      if (result->getType() != call->getType())
        result = builder.CreateLoad(call->getType(),
                                    getResultAddress(builder, budget),
                                    /*isVolatile=*/true);
      call->replaceAllUsesWith(result);
      call->eraseFromParent();
    } else if (isa<ReturnInst>(instruction) && returnsInMemory(function)) {
      IRBuilder<> builder(&instruction);
      Value *result = instruction.getOperand(0);
      resultBytes = std::max<int64_t>(
          resultBytes,
          int64_t(sliced->getDataLayout().getTypeAllocSize(result->getType())));
      builder.CreateStore(result, getResultAddress(builder, budget),
                          /*isVolatile=*/true);
      builder.CreateRetVoid();
      instruction.eraseFromParent();
    }
  }
  return costs[&function] = kUnbounded;
}

int64_t rvp::addCheckpoints(Function &run, Value *budget, StringRef suspend,
                            int64_t spacing, const rvp::Target &target) {
  Slicer slicer(suspend, spacing, target);
  slicer.visit(run, budget);
  for (Function &function : make_early_inc_range(*run.getParent()))
    if (!function.hasName() && function.empty())
      function.eraseFromParent();
  return slicer.resultBytes;
}

void rvp::boundHelperLoops(Module &helpers) {
  for (Function &function : helpers) {
    // No inference calls these, whose length is an argument.
    if (function.isDeclaration() || function.getName().starts_with("mem"))
      continue;
    Loops loops(function);
    for (Loop *loop : loops.info.getLoopsInPreorder()) {
      // Each trip shifts a word by a bit or more. Only a remainder's loop runs
      // over the exponents.
      int64_t trips = 0;
      for (PHINode &phi : loop->getHeader()->phis())
        trips = std::max<int64_t>(trips, phi.getType()->getScalarSizeInBits());
      if (function.getName().starts_with("fmod"))
        trips = function.getReturnType()->isFloatTy() ? 256 + 24 : 2048 + 53;
      // From RVP_MOST_TRIPS.
      trips = getOptionalIntLoopAttribute(
                  loop, "llvm.loop.pipeline.initiationinterval")
                  .value_or(trips);
      if (int64_t known = loops.getMostTrips(loop); known < trips || trips == 0)
        trips = known;
      noteTrips(loop->getHeader(), trips + 1);
    }
  }
}
