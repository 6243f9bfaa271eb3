//===- RVPAttrs.td - Decisions and reports -----------------*- tablegen -*-===//

#ifndef RVP_DIALECT_RVP_RVPATTRS_TD
#define RVP_DIALECT_RVP_RVPATTRS_TD

include "mlir/IR/BuiltinAttributeInterfaces.td"
include "rvp/Dialect/RVP/RVPEnums.td"

class RVP_Attr<string name, string attrMnemonic> : AttrDef<RVP_Dialect, name> {
  let mnemonic = attrMnemonic;
  let assemblyFormat = "`<` struct(params) `>`";
}

class RVP_Count<string value = "0"> : DefaultValuedParameter<"int64_t", value>;
def RVP_Switch : DefaultValuedParameter<"bool", "false">;
def RVP_Text : StringRefParameter<"", [{""}]>;

class DefaultValuedEnumParameter<EnumInfo info, string value>
    : EnumParameter<info> {
  let defaultValue = value;
}

class RVP_List<string element> : OptionalArrayRefParameter<element> {
  let parser = "::rvp::parseList<" # element # ">($_parser)";
  let printer = "::rvp::printList($_printer, $_self)";
}

//===----------------------------------------------------------------------===//
// The module and its entry function
//===----------------------------------------------------------------------===//

def RVP_TargetAttr : RVP_Attr<"Target", "target"> {
  let summary = "what to compile for";
  let description = [{
    The module's `rvp.target`. The budgets and `banks` are in bytes, and 0 is
    none. Each step of `squeeze` makes a byte of a loop's code four times as dear. `chip` is as a file
    would describe it.
  }];
  let parameters = (ins RVP_Text:$march, RVP_Text:$mcpu, RVP_Text:$mabi,
      RVP_Switch:$scalar,
      DefaultValuedEnumParameter<RVP_Optimize, "Optimize::Speed">:$optimize,
      RVP_Switch:$preserve_inputs, RVP_Count<>:$max_flash,
      RVP_Count<>:$max_ram, RVP_List<"int64_t">:$banks, RVP_Count<>:$squeeze,
    RVP_Text:$chip, RVP_Switch:$keep_channels, RVP_Switch:$quantized_io,
    RVP_Switch:$external_inputs, RVP_Switch:$external_outputs,
    RVP_Switch:$external_state, RVP_Count<>:$slice);
  let genVerifyDecl = 1;
}

def RVP_StageAttr : EnumAttr<RVP_Dialect, RVP_Stage, "stage"> {
  let summary = "the last stage that a module has passed";
  let assemblyFormat = "`<` $value `>`";
}

def RVP_PortAttr : RVP_Attr<"Port", "port"> {
  let summary = "a buffer that the caller sees";
  let description = [{
    The `rvp.port` of each argument of the entry function on buffers. A state
    has the value that a reset gives it.
  }];
  let parameters = (ins EnumParameter<RVP_Role>:$role,
      OptionalParameter<"::mlir::ElementsAttr">:$initial);
  let genVerifyDecl = 1;
}

def RVP_BandAttr : RVP_Attr<"Band", "band"> {
  let summary = "how an op is cut into bands";
  let description = [{
    The ops of one `segment` take turns. Each turn does `rows` of the `extent`
    iterations of one `loop`, and the last one starts earlier if fewer are left.
    On an `rvp.layer`, `loop` is the dimension of the result.
  }];
  let parameters = (ins RVP_Count<>:$segment, RVP_Count<>:$loop,
    RVP_Count<"1">:$rows, RVP_Count<"1">:$extent);
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{
    bool isWhole() const { return getRows() == getExtent(); }
    int64_t getCount() const { return (getExtent() - 1) / getRows() + 1; }
    int64_t getStart(int64_t band) const {
      return std::min(band * getRows(), getExtent() - getRows());
    }
    /// What every start is a multiple of.
    int64_t getStep() const { return std::gcd(getRows(), getExtent()); }
  }];
}

def RVP_FlagAttr : EnumAttr<RVP_Dialect, RVP_Flag, "flags"> {
  let summary = "facts about an op of another dialect";
  let description = [{
    | Flag | On | Meaning |
    | --- | --- | --- |
    | `kernel` | A function | It holds register tiles, whose order LLVM must keep |
    | `bounded` | `vector.contract` | The sum is proved to fit its accumulator |
    | `flipped` | An op that computes | Its result has each byte's top bit flipped |
    | `clobbers_gaps` | A copy | The bytes between the target's elements may get any value |
  }];
  let assemblyFormat = "`<` $value `>`";
}

//===----------------------------------------------------------------------===//
// Tiles
//===----------------------------------------------------------------------===//

def RVP_TilePlanAttr : RVP_Attr<"TilePlan", "tile_plan"> {
  let summary = "how a contraction is cut into register tiles";
  let description = [{
    | Field | Meaning |
    | --- | --- |
    | `packed` | Dots of words, or else multiplies of elements |
    | `block_rows`, `block_columns`, `groups`, `channels` | The outputs whose sums are in registers together |
    | `tile_rows`, `tile_columns` | The outputs in one trip of the innermost loop over outputs |
    | `order` | What stays in registers: a filter row's weights, each input word, or a tap's inputs |
    | `depth_chunk` | The input channels in one trip of a loop over them, or 0 for no loop |
    | `roll_rows` | A loop runs over the filter's rows |
    | `walk_down` | The blocks of a tile run down its columns first |
    | `hoist` | Weights are loaded before the loops over outputs |
    | `peel_rows`, `peel_columns` | Outputs at the leading edge get a tile no larger than they need |
    | `share_weights` | Inputs are rearranged, so that fewer forms of each weight serve |
    | `split` | Weights lie apart from biases and multipliers, so that layers can share them |
    | `narrow` | Weights are stored in fewer bits, and a tile's are expanded into RAM at its start |
    | `spare` | The registers that are left for loading further ahead |
    | `join_results` | Four bytes that lie side by side are clamped in pairs and stored as a word |
    | `pair_biases` | One instruction starts two sums, from a pair of registers |
  }];
  let parameters = (ins RVP_Switch:$packed, RVP_Count<"1">:$block_rows,
      RVP_Count<"1">:$block_columns, RVP_Count<"1">:$groups,
      RVP_Count<"1">:$channels, RVP_Count<"1">:$tile_rows,
      RVP_Count<"1">:$tile_columns,
      DefaultValuedEnumParameter<RVP_DotOrder, "DotOrder::ByFilterRow">:$order,
      RVP_Count<>:$depth_chunk, RVP_Switch:$roll_rows, RVP_Switch:$walk_down,
      RVP_Switch:$hoist, RVP_Switch:$peel_rows, RVP_Switch:$peel_columns,
      RVP_Switch:$share_weights,
    RVP_Switch:$split, RVP_Switch:$narrow, RVP_Count<>:$spare,
    RVP_Switch:$join_results, RVP_Switch:$pair_biases);
  let genVerifyDecl = 1;
}

def RVP_WeightSlotAttr : RVP_Attr<"WeightSlot", "slot"> {
  let summary = "one register's worth of a tile's constants";
  let description = [{
    It lies `offset` bytes into its section. Its lanes are the channels from
    `channel` on, counted from the tile's first.

    | `kind` | A lane holds |
    | --- | --- |
    | `weights` | The weights at its four `taps`, which index `[KY, KX, C]`. A tap of -1 gives 0 |
    | `constant` | The layout's constant `index`, at the same places |
    | `bias` | The bias, less the zero point's share of the taps in `window`, which is `[first row, end, first column, end]` |
    | `parameter` | The epilogue's parameter `index` |
  }];
  let parameters = (ins EnumParameter<RVP_SlotKind>:$kind,
      EnumParameter<RVP_Section>:$section, RVP_Count<>:$offset,
      RVP_Count<>:$channel, RVP_Count<"1">:$lanes, RVP_Count<"4">:$lane_bytes,
      RVP_Count<>:$index, RVP_List<"int64_t">:$taps,
      RVP_List<"int64_t">:$window);
  let genVerifyDecl = 1;
}

def RVP_WeightTableAttr : RVP_Attr<"WeightTable", "table"> {
  let summary = "the constants of the tiles that have one number of channels";
  let description = [{
    A tile has `groups` times `channels` channels, and the first one starts at
    `first_group` and `first_channel`. Each has one entry: a head, then for each
    of `filter_rows` its `chunks` chunks of `chunk_depth` input channels and a
    remainder, then a tail. The size of each part follows from its slots.
  }];
  let parameters = (ins RVP_Count<>:$first_group, RVP_Count<"1">:$groups,
      RVP_Count<"1">:$group_tiles, RVP_Count<>:$first_channel,
      RVP_Count<"1">:$channels, RVP_Count<"1">:$channel_tiles,
      RVP_Count<"1">:$filter_rows, RVP_Count<>:$chunks,
      RVP_Count<>:$chunk_depth, RVP_List<"WeightSlotAttr">:$slots);
  let genVerifyDecl = 1;
}

def RVP_WeightLayoutAttr : RVP_Attr<"WeightLayout", "weight_layout"> {
  let summary = "a contraction's constants in the order that a kernel reads";
  let description = [{
    `filter` is `[G, O, KY, KX, C]`; with `transposed`, taps count `KX` before
    `KY`. A lane has `elements` weights of `weight_bytes`, each less the sum of
    `constants`. The tables follow one another.

    Unless `storage` is `whole`, the tables have only weights, and each entry
    is stored compressed: halfwords as bytes, bytes as nibbles, or for each
    channel a palette and then its indices.
  }];
  let parameters = (ins RVP_List<"int64_t">:$filter, RVP_Switch:$transposed,
      RVP_Count<"4">:$elements, RVP_Count<"1">:$weight_bytes,
      RVP_List<"int64_t">:$constants, RVP_List<"WeightTableAttr">:$tables,
    DefaultValuedEnumParameter<RVP_Storage, "Storage::Whole">:$storage);
  let genVerifyDecl = 1;
}

//===----------------------------------------------------------------------===//
// Reports
//===----------------------------------------------------------------------===//

def RVP_WorkAttr : RVP_Attr<"Work", "work"> {
  let summary = "what a launch or a region's function does, for the reports";
  let description = [{
    `runs` is about how often it runs in one inference. `reason` says why it is
    not packed.
  }];
  let parameters = (ins RVP_Count<>:$macs, RVP_Count<"1">:$runs, RVP_Text:$tile,
      RVP_Text:$reason);
}

def RVP_TensorAttr : RVP_Attr<"Tensor", "tensor"> {
  let summary = "a tensor in the arena";
  let parameters = (ins RVP_Text:$name, RVP_Text:$element,
      RVP_List<"int64_t">:$shape, RVP_Count<>:$offset,
      RVP_List<"int64_t">:$strides, RVP_Switch:$flipped,
      OptionalParameter<"::mlir::FloatAttr">:$scale, RVP_Count<>:$zero_point);
}

def RVP_RegionAttr : RVP_Attr<"Region", "region"> {
  let summary = "one row of a profile: a layer, or several fused";
  let parameters = (ins RVP_Text:$name, RVP_Text:$op, RVP_Count<>:$macs,
      RVP_Switch:$packed, RVP_Text:$reason, RVP_Text:$shapes, RVP_Text:$tile,
      RVP_Count<>:$weight_bytes, RVP_Count<>:$live_bytes,
    OptionalParameter<"TensorAttr">:$output, RVP_Count<>:$dropped_channels);
}

def RVP_MarkerAttr : RVP_Attr<"Marker", "marker"> {
  let summary = "one call that is part of a region";
  let description = [{
    `output` is what lies in the arena when the call returns. For a layer in
    bands that is one band: `offsets` has its place after each call, and the
    whole result has `extent` elements along `axis`.
  }];
  let parameters = (ins RVP_Count<>:$region, RVP_Text:$function,
      RVP_Count<>:$macs, OptionalParameter<"TensorAttr">:$output,
    RVP_List<"int64_t">:$offsets, RVP_Count<>:$axis, RVP_Count<>:$extent);
}

def RVP_MemoryAttr : RVP_Attr<"Memory", "memory"> {
  let summary = "memory of the caller's outside the arena";
  let description = [{
    Its address is kept at `slot` in the arena. Tensors in it have offsets as if
    it lay at `offset`, which is where an ELF file puts it.
  }];
  let parameters = (ins RVP_Text:$name, RVP_Count<>:$slot, RVP_Count<>:$offset,
    RVP_Count<>:$bytes);
}

def RVP_BufferAttr : RVP_Attr<"Buffer", "buffer"> {
  let summary = "a buffer of the arena, and the layers that it lives through";
  let parameters = (ins RVP_Text:$name, RVP_Count<>:$offset, RVP_Count<>:$bytes,
    RVP_Count<>:$first, RVP_Count<>:$last);
}

def RVP_ProgramAttr : RVP_Attr<"Program", "program"> {
  let summary = "what the header, the statistics and the simulator are told";
  let description = [{
    The module's `rvp.program`. `run` and `reset` name functions of the arena.
    `peak` has the tensors that are in use where the arena is fullest.
  }];
  let parameters = (ins RVP_Text:$run, RVP_Text:$reset,
      RVP_Count<>:$arena_bytes, RVP_Count<>:$state_bytes,
      RVP_List<"TensorAttr">:$inputs, RVP_List<"TensorAttr">:$outputs,
      RVP_List<"RegionAttr">:$regions, RVP_List<"MarkerAttr">:$markers,
    RVP_List<"MemoryAttr">:$memories, RVP_List<"TensorAttr">:$peak,
    RVP_List<"BufferAttr">:$buffers);
  let genVerifyDecl = 1;
}

#endif // RVP_DIALECT_RVP_RVPATTRS_TD
