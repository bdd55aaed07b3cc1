//! Finds the node that equals a new one.
//!
//! The first few nodes with a given newest argument are listed beside that argument, which is
//! likely still in cache. Only the rest need the hash table, whose every probe misses it.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use super::node::{Id, Node};

#[derive(Default)]
pub struct Index {
    /// Zero marks a free place, since node 0 has no node as an argument.
    users: Vec<[u32; 4]>,
    table: HashTable<(u32, u32)>,
}

impl Index {
    fn hash(node: &Node) -> u32 {
        FxBuildHasher.hash_one(node) as u32
    }

    /// The table reads both ends of a hash.
    fn widened(hash: u32) -> u64 {
        u64::from(hash) << 32 | u64::from(hash)
    }

    pub fn find(&self, nodes: &[Node], node: &Node) -> Option<Id> {
        for &user in node.sources().max().map_or(&[][..], |newest| &self.users[newest]) {
            if user == 0 {
                return None;
            } else if nodes[user as Id] == *node {
                return Some(user as Id);
            }
        }
        let hash = Self::hash(node);
        let is_same = |&(own, id): &(u32, u32)| own == hash && nodes[id as Id] == *node;
        self.table.find(Self::widened(hash), is_same).map(|&(_, id)| id as Id)
    }

    /// Every node that is appended needs this, even one that is never to be found.
    pub fn grow(&mut self) {
        self.users.push([0; 4]);
    }

    /// Notes the node that is about to be appended.
    pub fn insert(&mut self, node: &Node) {
        let id = self.users.len() as u32;
        let listed = node.sources().max().map_or(&mut [][..], |newest| &mut self.users[newest]);
        if let Some(free) = listed.iter_mut().find(|user| **user == 0) {
            *free = id;
        } else {
            let (hash, place) = (Self::hash(node), |&(hash, _): &_| Self::widened(hash));
            self.table.insert_unique(Self::widened(hash), (hash, id), place);
        }
    }
}
