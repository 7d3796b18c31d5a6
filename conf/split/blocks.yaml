kind: blocks
size: null # edge of a block, in coordinate units; null: a tenth of the longer side
