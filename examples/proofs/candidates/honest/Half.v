Fixpoint half (n : nat) : nat :=
  match n with
  | S (S m) => S (half m)
  | _ => 0
  end.

Theorem half_correct : forall n, n = 2 * half n \/ n = 1 + 2 * half n.
Proof.
  fix smaller 1. intros [|[|m]].
  - left. reflexivity.
  - right. reflexivity.
  - destruct (smaller m) as [equal | equal]; [left | right];
      simpl in *; rewrite <- plus_n_Sm, <- equal; reflexivity.
Qed.
